"""The right scores are those of the same files in a folder."""

import shutil
import struct
import zipfile
import zlib

import numpy as np
import pytest
from processes import linux_only, output_of
from samples import png_of
from support import save, write_dataset

import salmark
from salmark import SalmarkError


def scores(maps, masks, **options):
    return salmark.evaluate(maps, masks=masks, measures="mae", **options).per_image()["model", "image", "mae"].rows()


def zipped(folder, archive, name=str, compression=zipfile.ZIP_DEFLATED):
    archive.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(archive, "w", compression) as file:
        for path in sorted(folder.rglob("*.*")):
            file.writestr(name(path.relative_to(folder).as_posix()), path.read_bytes())
        file.writestr("__MACOSX/._a.png", b"\0\5\26\7")
    return archive


@pytest.fixture
def expected(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path, rng, ["a", "猫", "风景"])
    return scores("maps/*", "masks")


@pytest.mark.parametrize("name", ["{}", "good/{}", "results/{}", "results\\{}", "./{}", "../../{}"])
def test_an_archive_stands_for_a_folder_and_is_not_extracted(tmp_path, expected, name):
    maps = zipped(tmp_path / "maps/good", tmp_path / "good.zip", name.format)
    masks = zipped(tmp_path / "masks", tmp_path / "GT.ZIP", name.format)
    before = set(tmp_path.rglob("*"))
    assert scores(maps, masks) == scores(maps / "*.png", masks / "{image}.png") == expected[:3]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("given", ["maps/*", "maps/{model}", ["maps/good", "maps/poor.zip"]])
def test_an_archive_among_folders_is_a_model(tmp_path, expected, given):
    zipped(tmp_path / "maps/poor", tmp_path / "maps/poor.zip")
    shutil.rmtree("maps/poor")
    assert scores(given, "masks") == expected


@pytest.mark.parametrize("wrapper", ["", "release/"])
def test_patterns_lead_into_archives(tmp_path, expected, wrapper):
    zipped(tmp_path / "masks", tmp_path / "data.zip", f"{wrapper}ECSSD/GT/{{}}".format)
    zipped(tmp_path / "maps", tmp_path / "all.zip", lambda name: wrapper + name.replace("/", "/ECSSD/"))
    for model in ("good", "poor"):
        zipped(tmp_path / "maps" / model, tmp_path / f"each/{model}.zip", f"{wrapper}ECSSD/{{}}".format)
        zipped(tmp_path / "maps" / model, tmp_path / f"sets/{model}/ECSSD.zip", f"{wrapper}{{}}".format)
    for maps in (f"all.zip/{wrapper}{{model}}/{{dataset}}", "each/{model}.zip/{dataset}", "each/{model}/{dataset}"):
        assert scores(maps, f"data.zip/{wrapper}{{dataset}}/GT") == expected
    assert scores("sets/{model}/{dataset}", f"data.zip/{wrapper}{{dataset}}/GT") == expected


def test_an_archive_beside_a_folder_of_its_name_is_kept_apart(tmp_path, expected):
    zipped(tmp_path / "maps/good", tmp_path / "maps/poor.zip")
    assert scores("maps/*", "masks") == expected + [("poor.zip", *row[1:]) for row in expected[:3]]


def test_tables_photos_and_lists_may_lie_in_an_archive(tmp_path, expected):
    (tmp_path / "study").mkdir()
    shutil.copytree("maps/poor", "study/photos")
    (tmp_path / "study/gaze.csv").write_text("image,x,y\na,30,20\na,32,24\na,1,2\n")
    (tmp_path / "study/test.txt").write_text("a\n")
    zipped(tmp_path / "study", tmp_path / "s.zip")
    folder, archive = (
        salmark.evaluate("maps/good", fixations=f"{at}/gaze.csv", images=f"{at}/photos", list=f"{at}/test.txt")
        for at in ("study", "s.zip")
    )
    assert archive.value("nss") == folder.value("nss")


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
@pytest.mark.parametrize("side", ["maps", "masks"])
def test_names_without_the_utf8_flag(tmp_path, expected, encoding, side):
    """In GBK, 猫 happens to be valid UTF-8."""
    places, stand_ins = {"maps": "maps/good", "masks": "masks"}, {}
    for name, sign in (("猫.png", "@"), ("风景.png", "%")):
        stand_ins[name] = sign * len(name.encode(encoding))
    path = zipped(tmp_path / places[side], tmp_path / "good.zip", lambda name: stand_ins.get(name, name))
    for name, stand_in in stand_ins.items():
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), name.encode(encoding)))
    places[side] = path
    if encoding == "gbk":
        with pytest.raises(SalmarkError, match="encoding="):
            scores(**places)
    assert scores(**places, encoding="gbk" if encoding == "gbk" else None) == expected[:3]


def test_damage_and_passwords_are_named(tmp_path, expected):
    content = zipped(tmp_path / "maps/good", tmp_path / "good.zip", compression=zipfile.ZIP_STORED).read_bytes()
    flags = content.index(b"PK\1\2") + 8
    for name, changed, cause in (
        ("cut", content[:-99], "cut.zip cannot be read as a zip archive"),
        ("bit", content[:99] + bytes([content[99] ^ 1]) + content[100:], r"bit.zip.a\.png cannot be read"),
        ("key", content[:flags] + b"\1" + content[flags + 1 :], "key.zip needs a password"),
    ):
        (tmp_path / f"{name}.zip").write_bytes(changed)
        with pytest.raises(SalmarkError, match=cause):
            scores(f"{name}.zip", "masks")
    (tmp_path / "maps/other.tar.gz").touch()
    with pytest.raises(SalmarkError, match="not a zip archive"):
        scores("maps/*", "masks")


CAPPED = """
import pathlib, resource, sys
import PIL.Image, psutil, scipy.io, tifffile
from salmark import SalmarkError
from support import read_map

PIL.Image.init()
cap = psutil.Process().memory_info().vms + 150_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.zip")):
    try:
        read_map(path / path.stem.partition("-")[2])
    except SalmarkError as error:
        print(error)
"""


def bomb(path, start, megabytes, claimed=None):
    """An archive of one member that goes on with zeros. One deflated megabyte is repeated, so this takes no time."""
    packer = zlib.compressobj(wbits=-15)
    head, zeros = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (start, bytes(10**6)))
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(path.stem.partition("-")[2], head + zeros * megabytes + packer.flush())
    content = bytearray(path.read_bytes())
    entry = content.rindex(b"PK\1\2")
    content[8] = content[entry + 10] = zipfile.ZIP_DEFLATED
    struct.pack_into("<I", content, entry + 24, claimed or len(start) + megabytes * 10**6)
    path.write_bytes(content)


@linux_only
def test_a_member_that_expands_too_far_is_refused_in_little_memory(tmp_path):
    small = np.zeros((123, 77), np.uint8)
    png, npy, tiff = (save(tmp_path / f"a.{suffix}", small).read_bytes() for suffix in ("png", "npy", "tif"))
    bombs = {
        "1-a.png": (png, 3000, None, "expands to 3.0 GB"),
        "2-a.png": (png_of((20_000, 20_000), 8, 0, b""), 400, None, "250 megapixels"),
        "3-a.npy": (npy.replace(b"(123, 77), }     ", b"(20000, 20000), }"), 400, None, "250 megapixels"),
        "4-a.png": (png, 900, None, "far more than the pixels"),
        "5-a.tif": (tiff, 900, None, "far more than the pixels"),
        "6-a.png": (png, 3000, 5000, "cannot be read"),
        "7-a.png": (b"", 900, None, "cannot be read"),
    }
    for name, (start, megabytes, claimed, _) in bombs.items():
        bomb(tmp_path / f"{name}.zip", start, megabytes, claimed)
    for line, (*_, cause) in zip(output_of(CAPPED, tmp_path).splitlines(), bombs.values(), strict=True):
        assert cause in line
