import pytest

from salmark.io.names import NameIndex


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("cat/0.png", ["cat/0"]),
        ("D:\\pets\\CAT\\0.JPG", ["cat/0"]),
        ("0", ["cat/0", "dog/0"]),
        ("bird/0.png", []),
        ("at/0", []),
        ("photos/Tree.jpg", ["tree"]),
        ("tree", ["tree"]),
        ("x/park/tree", ["park/tree"]),
        ("1.0", ["1.0"]),
        ("a.jpg", ["a.jpg"]),
        ("", []),
    ],
)
def test_one_path_must_be_the_end_of_the_other(text, found):
    assert NameIndex(["cat/0", "dog/0", "tree", "park/tree", "1.0", "a.jpg"]).find(text) == found
