import itertools
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import salmark_command, write_dataset

import salmark
from salmark import SalmarkError
from salmark.atomic import INVENTORY, check_replaceable, reading_from, replace_files
from salmark.report.destination import check_destination

EARLIER = {"a.csv": b"earlier", "figures/b.png": b"earlier", "stale/c.txt": b"earlier"}
LATER = {"a.csv": b"later", "figures/b.png": b"later", "d.txt": b"later"}
WRITE_LATER = f"""
import os, pathlib, sys
from salmark.atomic import replace_files
{{fault}}
replace_files(pathlib.Path(sys.argv[1]), {list(LATER.items())!r})
"""
DIE_AT_A_RENAME = """
renames = iter(range(99))
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == int(sys.argv[2]) and os._exit(9))
"""


def contents(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if name not in (INVENTORY, ".salmark/lock")}


@pytest.fixture
def earlier(tmp_path):
    replace_files(tmp_path / "out", EARLIER.items())
    return tmp_path / "out"


def test_our_stale_files_go_and_the_users_stay(earlier):
    (earlier / "figures" / "mine.png").write_bytes(b"mine")
    replace_files(earlier, LATER.items())
    assert contents(earlier) == {**LATER, "figures/mine.png": b"mine"}
    assert not (earlier / "stale").exists()


@pytest.mark.parametrize("name", ["d.txt", "a.csv"])
def test_a_file_that_the_user_wrote_or_edited_is_not_overwritten(earlier, name):
    (earlier / name).write_bytes(b"mine")
    for attempt in (lambda: check_replaceable(earlier, LATER), lambda: replace_files(earlier, LATER.items())):
        with pytest.raises(SalmarkError, match=f"did not write.*{name}"):
            attempt()
    assert contents(earlier) == {**EARLIER, name: b"mine"}


def test_an_inventory_cannot_name_files_outside_its_folder(earlier):
    (earlier.parent / "a.csv").write_bytes(b"earlier")
    inventory = json.loads((earlier / INVENTORY).read_bytes())
    outside = dict.fromkeys(["../a.csv", str(earlier.parent / "a.csv")], inventory["a.csv"])
    (earlier / INVENTORY).write_text(json.dumps(inventory | outside), encoding="utf-8")
    replace_files(earlier, LATER.items())
    assert (earlier.parent / "a.csv").exists()


@pytest.mark.parametrize("fault", [KeyboardInterrupt, PermissionError])
def test_a_fault_at_any_rename_leaves_the_earlier_files(earlier, monkeypatch, fault):
    """PermissionError is what Windows raises for a file that is open in Excel."""
    replace = Path.replace
    for failing in range(9):
        calls = itertools.count()

        def faulty(source, target, calls=calls, failing=failing):
            if next(calls) == failing:
                raise fault
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", faulty)
        with pytest.raises(SalmarkError if fault is PermissionError else fault):
            replace_files(earlier, LATER.items())
        assert contents(earlier) == EARLIER


def test_a_process_killed_at_any_rename_shows_no_mixture_and_is_undone(earlier):
    for step in itertools.count():
        script = WRITE_LATER.replace("{fault}", DIE_AT_A_RENAME)
        if subprocess.run([sys.executable, "-c", script, earlier, str(step)]).returncode != 9:
            break
        assert len({content for name, content in contents(earlier).items() if not name.startswith(".")}) <= 1
        with reading_from(earlier):
            assert contents(earlier) == EARLIER
    assert step == 9
    assert contents(earlier) == LATER


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_a_disk_that_takes_no_more_is_a_clear_error(earlier):
    script = WRITE_LATER.replace("{fault}", "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))")
    finished = subprocess.run([sys.executable, "-c", script, earlier], capture_output=True, encoding="utf-8")
    assert re.search("SalmarkError: Cannot write .* Free some space", finished.stderr)
    assert contents(earlier) == EARLIER


def test_writers_at_once_leave_no_mixture(earlier):
    def write_and_look(writer):
        replace_files(earlier, [(f"{name}.txt", bytes([writer])) for name in (writer, "x", "y", "z")])
        with reading_from(earlier):
            return sorted(contents(earlier).values())

    with ThreadPoolExecutor(4) as pool:
        assert all(seen == seen[:1] * 4 for seen in pool.map(write_and_look, range(24)))


def test_a_full_disk_or_a_file_in_the_way_is_known_early(tmp_path, monkeypatch):
    (tmp_path / "figures").touch()
    with pytest.raises(SalmarkError, match="is not a folder"):
        check_destination(tmp_path / "figures" / "out")
    with pytest.raises(SalmarkError, match=r"did not write.*: figures\."):
        check_destination(tmp_path)
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
    with pytest.raises(SalmarkError, match="is full"):
        check_destination(tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("location", "out", "is_refused"),
    [
        ("gt", "gt/run", True),
        ("gt", "gt", True),
        ("ours=maps/a", "maps/a/run", True),
        ("maps/*", "maps/run", True),
        ("results/{model}/{dataset}", "results/run", True),
        ("data/{dataset}/GT", "data/A/GT/run", True),
        ("gt/*.png", "gt/run", True),
        ("gt", "gt2", False),
        ("gt", ".", False),
        ("{dataset}/GT", "run", False),
        ("{image}_mask.png", "run", False),
    ],
)
def test_output_inside_an_input_is_refused(tmp_path, monkeypatch, location, out, is_refused):
    monkeypatch.chdir(tmp_path)
    try:
        check_destination(Path(out), [location])
    except SalmarkError as error:
        message = str(error)
    else:
        message = ""
    assert ("lies inside the input" in message) == is_refused


def test_save_refuses_an_input_folder_too(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng)
    results = salmark.evaluate(maps, masks=masks)
    for folder in (masks, maps["poor"]):
        with pytest.raises(SalmarkError, match="lies inside the input"):
            results.save(folder / "run")


def test_the_command_names_a_clash_before_it_reads_any_input(tmp_path):
    (tmp_path / "summary.csv").write_bytes(b"mine")
    finished = salmark_command("evaluate", "absent", "--masks", "absent", "--out", tmp_path, status=2)
    assert "summary.csv" in finished.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["summary.csv"]


def test_the_early_check_knows_every_file(written, tmp_path):
    for name in contents(written):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
        with pytest.raises(SalmarkError, match=re.escape(name)):
            check_destination(tmp_path)
        (tmp_path / name).unlink()


def test_rendering_into_the_runs_own_folder_keeps_its_gallery_and_measures(written, hostile, tmp_path):
    folder = shutil.copytree(written, tmp_path / "run")
    salmark_command("report", folder, "--out", folder, "--measures", "mae", "--alpha", "0.01", "--highlight", "[red]")
    before, after = (
        re.findall('image/jpeg[^"]*', (run / "report.html").read_text("utf-8")) for run in (written, folder)
    )
    assert before == after != []
    again = salmark.load(folder)
    assert (again.shown, again.testing.alpha) == (["mae"], 0.01)
    assert again.per_image().equals(hostile.per_image())
    again.save(folder, report=False)
    assert set(contents(folder)) == {"run.json", "scores.parquet"}
