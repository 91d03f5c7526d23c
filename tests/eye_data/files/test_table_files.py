"""Expected values are the numbers typed into each file."""

import subprocess
import sys

import numpy as np
import pytest
import xlsxwriter

from salmark.errors import SalmarkError
from salmark.eye_data.files import FixationOptions, read_fixations
from salmark.io import tables

pytestmark = pytest.mark.usefixtures("either_length")

TABLE = "image,observer,x,y\n0001.jpg,a,10.5,20\n0001.jpg,b,30,40.25\n图片.jpg,a,5,6\n"
POINTS = {"0001": [(10.5, 20), (30, 40.25)], "图片": [(5, 6)]}
TABS = TABLE.replace(",", "\t")
SAME_TABLE = {
    "commas": TABLE,
    "decimal commas": TABLE.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "quoted decimal commas": TABLE.replace("10.5", '"10,5"').replace("40.25", '"40,25"'),
    "tabs": TABS,
    "spaces": TABLE.replace(",", "  "),
    "UTF-8 with BOM": TABLE.encode("utf-8-sig"),
    "UTF-16": TABS.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + TABS).encode("utf-16-be"),
    "CRLF": TABLE.replace("\n", "\r\n"),
    "CR": TABLE.replace("\n", "\r"),
    "preamble": "Study 3, day 2\n\n# units: px\n" + TABLE,
    "separator hint": "sep=;\n" + TABLE.replace(",", ";"),
    "empty rows": TABLE.replace("\n", "\n\n,,,\n   \n"),
    "trailing separators": TABLE.replace("\n", ",\n"),
    "trailing separators below the header": TABLE.replace("0\n", "0,\n"),
    "capitals and spaces": TABLE.replace("image,observer,x,y", " Image , OBSERVER , X , Y "),
    "other names": TABLE.replace("image,observer,x,y", "Stimulus Name,subject_id,fix_x (px),fix_y (px)"),
    "two files joined": TABLE.replace("图片", "image,observer,x,y\n图片"),
    "totals": TABLE + "Total,,45.5,66.25\n",
    "row of units": TABLE.replace("x,y\n", "x,y\n,,[px],[px]\n"),
    "code fence": f"```csv\n{TABLE}```\n",
    "units": TABLE.replace(",30,", ",30 px,"),
    "paths": TABLE.replace("0001.jpg,a", "0001,a").replace("0001.jpg,b", "stimuli\\0001.JPG,b"),
}


@pytest.mark.parametrize("name", ["注视 点.csv", "report.xls"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_one_table_however_it_is_saved(write, read, form, name):
    assert read(write(SAME_TABLE[form], name))[0] == POINTS


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 1, 1, row)
    return path


@pytest.mark.lowest
def test_workbook_with_notes_a_title_and_an_offset(tmp_path, read):
    rows = [["Study"], ["image", "x", "y"], ["0001", 10.5, 20], [], ["0001", "30", 40.25], [7, 5, 6]]
    path = workbook(tmp_path / "眼动.xlsx", notes=[["Read me"]], empty=[], data=rows)
    assert read(path)[0] == {"0001": POINTS["0001"], "7": [(5, 6)]}
    with pytest.raises(SalmarkError, match=r"several sheets \(anna, bert\)"):
        read(workbook(tmp_path / "two.xlsx", anna=rows, bert=rows))
    with pytest.raises(SalmarkError, match="'left' as x in row 8"):
        read(workbook(tmp_path / "bad.xlsx", data=[*rows, ["a", "left", 1]]))


@pytest.mark.parametrize("missing", [".", "", "NaN", "NA", "#DIV/0!", "inf"])
def test_missing_coordinates_are_dropped_and_counted(write, read, missing):
    points, notes = read(write(f"{TABLE}0001.jpg,a,{missing},3\n"))
    assert points == POINTS
    assert notes == "Dropped 1 row without coordinates."


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1,234", "12.5"], [1234, 12.5]),
        (["1.234", "12,5"], [1234, 12.5]),
        (["1.234", "12.5"], [1.234, 12.5]),
        (["1.234,5", "1 234,5", "1,234.5"], [1234.5] * 3),
        (["512,345", "6e2", "１２"], [512.345, 600, 12]),
    ],
)
def test_number_marks_are_read_by_their_neighbours(write, read, cells, expected):
    path = write("image;x;y\n" + "".join(f"a;{cell};7\n" for cell in cells))
    assert [x for x, _ in read(path, (2000, 10))[0]["a"]] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.replace("图片", "风景").encode("gbk"), "--encoding gbk"),
        ("", "is empty"),
        ("image,x,y\n", "holds no fixations"),
        ("image,across,down\na,1,2\n", "'across'.*--columns x=NAME"),
        ("item,x,y\na,1,2\n", "item.*--columns image=NAME"),
        ("image,x,x,y\na,1,2,3\n", "2 columns named 'x'"),
        ("image,x,y\na,1,2\n\na,about 3,4\n", "'about 3' as x in row 4"),
        ("image;x;y\na;512;2\na;1,234;4\n", r"'1,234' as x in row 3.*1234 or 1\.2340"),
        ("image;x;y\na;512;2\na;1.234;4\n", r"'1\.234' as x in row 3"),
        ("image,x,y\na,10,5,20,5\n", "5 cells in row 2"),
        ('image,x,y\na,1,2\n"b,3,4\nc,5,6\n', "quote.*row 3"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(write, read, content, message):
    with pytest.raises(SalmarkError, match=rf"fixations\.csv.*{message}"):
        read(write(content))


def test_named_columns_win_over_known_ones(write, read):
    path = write("image,item,x,y,Left Eye X,Left Eye Y\nwrong,a,1,2,3,4\n")
    assert read(path, columns={"image": "item", "x": "left_eye_x", "y": "Left Eye Y"})[0] == {"a": [(3, 4)]}
    with pytest.raises(SalmarkError, match="no column 'who'"):
        read(path, columns={"observer": "who"})


@pytest.mark.parametrize(
    ("written", "images"),
    [
        (["data/a/1.jpg", "data/b/2.jpg"], ["1", "2"]),
        (["C:\\d\\a\\1.jpg", "C:\\d\\b\\1.jpg", "b/2.jpg", "a/1"], ["a/1", "b/1", "b/2"]),
        (["1", "01", "1.0", "v1.2"], ["01", "1", "v1.2"]),
        (["1200", "1,200", "1\xa0200", "1.2E+03", "１２００", "1e3"], ["1e3", "1200"]),
        (["café.png", "cafe\u0301.jpg"], ["café"]),
    ],
)
def test_image_names(write, written, images):
    assert read_fixations(write("image,x,y\n" + "".join(f'"{name}",5,6\n' for name in written))).images == images


def test_one_based(write, read):
    assert read(write("image,x,y\na,1,1\na,800,600\n"), one_based=True)[0] == {"a": [(0, 0), (799, 599)]}


def test_drop_first_follows_the_order_column_and_counts_a_missing_first(write, read):
    path = write("image,subject,order,x,y\na,1,2,2,2\na,1,1,1,1\na,2,1,.,.\na,2,2,4,4\nb,1,1,5,5\n")
    points, notes = read(path, drop_first=True)
    assert points == {"a": [(2, 2), (4, 4)], "b": []}
    assert "3 first fixations" in notes
    with pytest.raises(SalmarkError, match="--columns observer=NAME"):
        read(write("image,x,y\na,1,2\n"), drop_first=True)


def test_folder_with_a_table_for_each_observer(write, tmp_path):
    write("image,x,y\na,1,2\nb,3,4\n", "anna.csv")
    write("y\tx\timage\n6\t5\tA.jpg\n", "bert.tsv")
    for clutter in ("README.txt", "~$anna.xlsx", "._anna.csv", "stimuli/a.jpg"):
        write("not data", clutter)
    (kept,) = read_fixations(tmp_path).place({"a": (9, 9)}).fixations.values()
    assert (kept.x.tolist(), kept.observers.tolist()) == ([1, 5], [0, 1])


def test_folders_with_a_table_for_each_image(write, read, tmp_path):
    write("x,y\n1,2\n3,4\n", "one/0001.csv")
    write("x,y\n5,6\n7,8\n", "two/0001.csv")
    assert read(tmp_path / "one")[0] == read(tmp_path / "one/{image}.csv")[0] == {"0001": [(1, 2), (3, 4)]}
    assert read_fixations(tmp_path / "{clip}").clips == {"one/0001": "one", "two/0001": "two"}
    by_observer = read(tmp_path, columns={"observer": "@folder"}, drop_first=True)[0]
    assert by_observer == {"0001": [(3, 4), (7, 8)]}


@pytest.mark.lowest
def test_shuffled_rows_of_a_long_table_reach_their_images(write, rng, monkeypatch):
    monkeypatch.setattr(tables, "_BATCH_CHARACTERS", 20_000)
    rows = rng.integers(0, [30, 5, 800, 600], (5000, 4))
    path = write("image,observer,x,y\n" + "".join("{},{},{},{}\n".format(*row) for row in rows))
    recording = read_fixations(path, FixationOptions())
    assert recording.images == [str(image) for image in range(30)]
    assert recording.sigma is None
    for image, kept in recording.place(dict.fromkeys(recording.images, (600, 800))).fixations.items():
        own = rows[rows[:, 0] == int(image)]
        assert kept.x.dtype == kept.y.dtype == np.int16
        assert np.array_equal(np.c_[kept.x, kept.y], own[:, 2:])
        assert np.array_equal(kept.observers[:, None] == kept.observers, own[:, 1, None] == own[:, 1])


def test_reading_text_loads_neither_scipy_nor_numba(write):
    program = (
        "import sys; from salmark.eye_data.files import read_fixations; read_fixations(sys.argv[1]); "
        "print(sorted({'scipy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, write(TABLE)], text=True).strip() == "[]"


@pytest.mark.lowest
@pytest.mark.parametrize("count", [2047, 2048, 2049])
@pytest.mark.parametrize("size", [14 * 2048 - 1, 2**21])
def test_late_rows_are_read_like_any_other(write, read, monkeypatch, count, size):
    monkeypatch.setattr(tables, "_BATCH_CHARACTERS", size)
    points, notes = read(write("image,x,y\n" + "a,400.5,300.5\n" * count + "b,5.123,7\nTotal,1,2\n"))
    assert (list(points), points["b"]) == (["a", "b"], [(5.123, 7)])
    assert f"totals in row {count + 3}" in notes
    assert read(write("image;x;y\nb;1.234;7\n" + "a;400;300\n" * count + "a;1;2,5\n"), (2000, 600))[0]["b"] == [
        (1234, 7)
    ]


def test_a_number_cell_is_never_in_doubt(tmp_path, read):
    path = workbook(tmp_path / "a.xlsx", data=[["image", "x", "y"], ["a", 1.234, 20], ["a", 500, 5.678]])
    assert read(path)[0] == {"a": [(1.234, 20), (500, 5.678)]}


@pytest.mark.parametrize(("encoding", "names"), [("gbk", ["张三", "李四"]), ("cp1252", ["Müller", "Möller"])])
def test_a_regional_encoding_needs_its_name_only_for_image_names(write, encoding, names):
    path = write("image,observer,x,y\na,{},1,2\na,{},3,4\n".format(*names).encode(encoding))
    assert read_fixations(path).points["a"].observers.tolist() == [0, 1]
    path = write("image,x,y\n{},1,2\n{},3,4\n".format(*names).encode(encoding))
    with pytest.raises(SalmarkError, match="--encoding"):
        read_fixations(path)
    assert set(read_fixations(path, FixationOptions(encoding=encoding)).images) == set(names)


def test_a_linked_subfolder_is_read(write, read, tmp_path):
    write("image,x,y\na,1,2\n", "study/here/anna.csv")
    write("image,x,y\na,3,4\n", "elsewhere/bert.csv")
    (tmp_path / "study/there").symlink_to(tmp_path / "elsewhere")
    assert sorted(read(tmp_path / "study")[0]["a"]) == [(1, 2), (3, 4)]


def test_the_description_names_no_path(write):
    assert read_fixations(write(TABLE), FixationOptions(origin="bottom-left")).description == (
        "3 fixations on 2 images by 2 observers, from a plain table; pixels of the image, from the bottom left; "
        "columns x=x, y=y, image=image, observer=observer"
    )


def test_each_observer_comes_in_viewing_order_with_durations_and_labels(write, rng):
    rows = [(image, who, order) for image in "ab" for who in ("Anna", "Bert") for order in range(1, 9)]
    lines = [f"{image},{who},{order},{order},5,{100 + order}\n" for image, who, order in rows]
    recording = read_fixations(write("image,subject,order,x,y,duration\n" + "".join(rng.permutation(lines))))
    assert sorted(recording.observers) == ["Anna", "Bert"]
    for kept in recording.place(dict.fromkeys("ab", (9, 8))).fixations.values():
        for observer in (0, 1):
            assert kept.x[kept.observers == observer].tolist() == list(range(1, 8))
        assert np.array_equal(kept.durations, kept.x + 100)


@pytest.mark.parametrize(
    ("header", "rows"),
    [("order,z", ["1,0", "2,0", "1,0", "2,0", "3,0"]), ("onset,trial", ["9,4", "300,4", "5,8", "200,8", "450,8"])],
)
def test_a_second_viewing_follows_the_first(write, header, rows):
    path = write(f"image,observer,x,y,{header}\n" + "".join(f"a,1,{x},5,{row}\n" for x, row in enumerate(rows)))
    assert read_fixations(path).points["a"].x.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [("duration", "250", [250]), ("Duration [s]", "0.25", [250]), ("dur", "0.25", [250]), ("duration", "long", None)],
)
def test_durations_are_milliseconds_and_never_stop_a_run(write, name, cell, expected):
    durations = read_fixations(write(f"image,x,y,{name}\na,1,2,{cell}\n")).points["a"].durations
    assert (durations if durations is None else durations.tolist()) == expected
