"""The right images are the ones typed into each list."""

import pytest
from support import write_dataset

import salmark
from salmark import SalmarkError


@pytest.fixture
def listed(tmp_path, rng):
    def images(content, names=("0001", "0002", "a b", "猫"), masks="masks", **options):
        if not (tmp_path / "masks").exists():
            write_dataset(tmp_path, rng, names, ["good"])
        (tmp_path / "test.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        options |= {"masks": tmp_path / masks, "list": tmp_path / "test.txt", "measures": "mae"}
        return salmark.evaluate(tmp_path / "maps/good", **options).per_image()["image"].to_list()

    return images


@pytest.mark.parametrize(
    "content",
    [
        "0002\na b\n猫\n",
        "猫.jpg\r\n\r\n# the test split\r\n 0002.JPG \r\na b.png\r\n0002".encode("utf-16"),
        "images/0002.jpg\tmasks/0002.png\nC:\\data\\a b.jpg\t3\n./猫.jpg\t3".encode("utf-8-sig"),
        '0002 0001\n"a b" 0001\n猫  0001\n',
        'image,class\n0002,1\n"a b",2\n猫,1\n',
        "image;class\na b;0002\n0002;1\n猫;1\n",
        ",image\n0,0002\n1,a b\n2,猫\n",
    ],
)
def test_one_list_however_it_is_saved(listed, content):
    assert listed(content) == ["0002", "a b", "猫"]


def test_a_regional_encoding(listed):
    with pytest.raises(SalmarkError, match="encoding="):
        listed("风景".encode("gbk"), names=["风景", "a"])
    assert listed("风景".encode("gbk"), encoding="gbk") == ["风景"]


def test_every_listed_image_is_required_and_no_other(listed, tmp_path):
    with pytest.raises(SalmarkError, match="no truth for: 0003"):
        listed("0001\n0003")
    with pytest.raises(SalmarkError, match="none at all"):
        listed("")
    (tmp_path / "maps/good/0002.png").unlink()
    assert listed("0001") == ["0001"]
    with pytest.raises(SalmarkError, match=r"(?s)lacks 1 of 2.*0002.*requires every image"):
        listed("0001\n0002", missing="common")


def test_a_missing_name_never_takes_the_image_of_its_first_word(listed):
    with pytest.raises(SalmarkError, match=r"no truth for: cat \(2\)"):
        listed("dog\ncat (2).jpg", names=["cat", "dog"])


def test_row_numbers_are_no_images(listed):
    assert listed("1 3.jpg\n2 4.jpg", names="1234") == ["3", "4"]


def test_a_line_may_name_a_clip_but_not_a_frame_of_several(listed):
    assert listed("y\nx/1", names=["x/0", "x/1", "y/0", "y/1"], masks="masks/{clip}") == ["x/1", "y/0", "y/1"]
    with pytest.raises(SalmarkError, match="fits several images"):
        listed("0", masks="masks/{clip}")
