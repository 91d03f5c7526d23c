"""Expected values are the texts typed into each file."""

import pytest
import xlsxwriter
from support import write_dataset

import salmark
from salmark.errors import SalmarkError
from salmark.io.attributes import read_attributes

TABLE = "image,scene,size\n0001.jpg,室内,large\nstimuli\\0002.PNG,street,\n0003,street,small\n"
ATTRIBUTES = {
    "scene": {"0001": "室内", "stimuli/0002": "street", "0003": "street"},
    "size": {"0001": "large", "0003": "small"},
}


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace(",", ";").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("Image attributes, by hand\n\n" + TABLE.replace("\n", ",\n")).encode(),
        TABLE.replace("image", "id").encode(),
        TABLE.replace("image", "").encode(),
        TABLE.replace("0003,street", "0003, Street ").encode(),
        "\n".join(",".join(line.split(",")[::-1]) for line in TABLE.splitlines()).encode(),
    ],
)
def test_one_table_however_it_is_saved(tmp_path, content):
    (tmp_path / "属性.csv").write_bytes(content)
    assert read_attributes(tmp_path / "属性.csv") == ATTRIBUTES


def test_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for index, line in enumerate(TABLE.splitlines()):
            sheet.write_row(index, 0, line.split(","))
    assert read_attributes(tmp_path / "a.xlsx") == ATTRIBUTES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.encode("gbk"), "--encoding gbk"),
        (b"a.jpg,street\nb.jpg,park\n", "needs a header"),
        (b"image\na\n", "needs a header"),
        (b"image,scene\n", "no values"),
        (b"image,scene,scene\na,b,c\n", "repeats a column"),
        (b"image,scene\na,street\n,park\n", "no image in row 3"),
        (b"image,scene\na,street\na.jpg,park\n", "'park' in row 3, but 'street'"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(SalmarkError, match=message):
        read_attributes(tmp_path / "a.csv")


def test_a_row_labels_only_the_image_in_its_own_folder(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng, ["cat/0", "dog/0", "dog/1"], ["good"])
    (tmp_path / "a.csv").write_bytes("image,kind\ncat/0.png,猫\n1.png,狗\n".encode("gbk"))
    results = salmark.evaluate(maps, masks=masks, by=tmp_path / "a.csv", encoding="gbk", measures="mae")
    mae = dict(results.per_image().select("image", "mae").rows())
    groups = [results.value("mae", dataset=f"{tmp_path.name}/kind={kind}") for kind in "猫狗"]
    assert groups == [mae["cat/0"], mae["dog/1"]]
