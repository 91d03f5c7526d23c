"""PySODEvalToolkit's files, as people type and save them."""

import pytest

from salmark import SalmarkError
from salmark.io import toolkit

METHOD = '"ours": {"ECSSD": {"path": "%s", "suffix": ".png"}}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_and_an_index_in_any_unicode_encoding(tmp_path, encoding):
    (tmp_path / "methods.json").write_text("{" + METHOD % "结果\\\\ours" + "}", encoding)
    (tmp_path / "index.txt").write_bytes("猫.png\r\nb.png \r\n".encode(encoding))
    entry = {"mask": {"path": "gt", "suffix": ".png"}, "index_file": str(tmp_path / "index.txt")}
    assert toolkit.read_methods(str(tmp_path / "methods.json")) == {"ours": {"ECSSD": "结果/ours/{image}.png"}}
    assert toolkit.masks_of(entry, "datasets.json", "ECSSD")[1] == ["猫", "b"]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (METHOD % "a" + ",", "no comma before a closing bracket"),
        (METHOD % "D:\\maps", "In Windows paths"),
        (METHOD % "maps\\test", "single backslash in the path at ours → ECSSD"),
        (METHOD % "a" + "," + METHOD % "b", 'two different entries called "ours"'),
    ],
)
def test_a_slip_is_named(tmp_path, entries, cause):
    (tmp_path / "methods.json").write_text("{" + entries + "}")
    with pytest.raises(SalmarkError, match=cause):
        toolkit.read_methods(str(tmp_path / "methods.json"))


def test_an_index_in_a_regional_encoding(tmp_path):
    (tmp_path / "index.txt").write_bytes("风景.png\n".encode("gbk"))
    entry = {"mask": {"path": "gt", "suffix": ".png"}, "index_file": str(tmp_path / "index.txt")}
    assert toolkit.masks_of(entry, "datasets.json", "ECSSD", "gbk")[1] == ["风景"]
    with pytest.raises(SalmarkError, match="--encoding"):
        toolkit.masks_of(entry, "datasets.json", "ECSSD")
