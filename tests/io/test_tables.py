"""Expected values are the texts typed into each file, or what Python's csv module wrote."""

import csv
import io

import pytest
import xlsxwriter

from salmark.errors import SalmarkError
from salmark.io import tables

pytestmark = [pytest.mark.lowest, pytest.mark.usefixtures("either_length")]


def rows_of(path, encoding=None, needed=None):
    with tables.read_table(path, lambda row: "image" in row, encoding) as table:
        return table.rows(needed)


@pytest.mark.parametrize("size", [1, 40, 2**20])
@pytest.mark.parametrize("separator", ",;\t|")
def test_no_row_depends_on_where_a_batch_ends(tmp_path, monkeypatch, rng, size, separator):
    monkeypatch.setattr(tables, "_BATCH_CHARACTERS", size)
    monkeypatch.setattr(tables, "_LONGEST_PREAMBLE", 2)
    cells = ["a", "Total", "px", "1,5", 'say "hi"', "two\nlines", "a;b|c\td", "猫", ""]
    rows = [["first", "1", "2"], *([cells[i] for i in rng.integers(len(cells), size=2)] + ["s"] for _ in range(30))]
    rows += [["last", "1", "2"]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["image", "x", "y"], ["", "px", "px"], *rows, ["Total", 1, 2], []])
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode())
    assert rows_of(tmp_path / "a.csv") == list(enumerate(rows, 3))


@pytest.mark.parametrize(
    ("line", "cells"), [('a 5" screen,1,2', ['a 5" screen', "1", "2"]), ('a, "1,5", 2', ["a", "1,5", "2"])]
)
def test_quotes_that_are_not_at_the_edge_of_a_cell(tmp_path, line, cells):
    (tmp_path / "a.csv").write_text(f"image,x,y\n{line}\nb,3,4,,,\n{line}")
    assert rows_of(tmp_path / "a.csv") == [(2, cells), (3, ["b", "3", "4"]), (4, cells)]


def test_a_value_beyond_an_empty_extra_cell_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("image,x\na,1\nb,2,,3\n")
    with pytest.raises(SalmarkError, match="4 cells in row 3"):
        rows_of(tmp_path / "a.csv")


def test_a_visible_sheet_wins_over_a_hidden_one(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("old", "new"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["image", "version"])
            sheet.write_row(1, 0, ["a", name])
        sheet.activate()
        book.get_worksheet_by_name("old").hide()
    assert rows_of(tmp_path / "a.xlsx") == [(2, ["a", "new"])]


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "风景"), ("windows-1252", "café")])
def test_a_regional_encoding_matters_only_in_needed_cells(tmp_path, encoding, word):
    path = tmp_path / "a.csv"
    path.write_bytes(f"image,note\na,{word}\n".encode(encoding))
    assert rows_of(path, needed=[0])[0][1][0] == "a"
    with pytest.raises(SalmarkError, match="--encoding gbk"):
        rows_of(path)
    assert rows_of(path, encoding) == [(2, ["a", word])]
    path.write_bytes(f"image,note\na,{word}\n".encode("utf-8-sig"))
    assert rows_of(path, encoding) == [(2, ["a", word])]
    with pytest.raises(SalmarkError, match="--encoding is 'chinese-ish'"):
        rows_of(path, "chinese-ish")
