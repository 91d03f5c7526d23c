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
from salmark.atomic import INVENTORY, check_replaceable, read_file, replace_files
from salmark.report.destination import check_destination

EARLIER = {"a.csv": b"earlier", "figures/b.png": b"earlier", "stale/c.txt": b"earlier"}
LATER = {"a.csv": b"later", "figures/b.png": b"later", "d.txt": b"later"}
NAMES = ("*.csv", "*.txt", "figures/*.png", "stale/c.txt")
WRITE_LATER = f"""
import os, pathlib, sys
from salmark.atomic import replace_files
{{fault}}
replace_files(pathlib.Path(sys.argv[1]), {NAMES!r}, {list(LATER.items())!r})
"""
DIE_AT_A_STEP = """
steps, kinds = iter(range(999)), ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "open")
is_ours = lambda event, arguments: event in kinds and str(arguments[0]).startswith(sys.argv[1])
sys.addaudithook(lambda *event: is_ours(*event) and next(steps) == int(sys.argv[2]) and os._exit(9))
"""


def contents(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if name not in (INVENTORY, ".salmark/lock")}


@pytest.fixture
def earlier(tmp_path):
    replace_files(tmp_path / "out", NAMES, EARLIER.items())
    return tmp_path / "out"


def test_our_stale_files_go_and_the_users_stay(earlier):
    (earlier / "figures" / "mine.png").write_bytes(b"mine")
    replace_files(earlier, NAMES, LATER.items())
    assert contents(earlier) == {**LATER, "figures/mine.png": b"mine"}
    assert not (earlier / "stale").exists()


@pytest.mark.parametrize("name", ["d.txt", "a.csv"])
def test_a_file_that_the_user_wrote_or_edited_is_not_overwritten(earlier, name):
    (earlier / name).write_bytes(b"mine")
    for attempt in (
        lambda: check_replaceable(earlier, NAMES, LATER),
        lambda: replace_files(earlier, NAMES, LATER.items()),
    ):
        with pytest.raises(SalmarkError, match=f"did not write.*{name}"):
            attempt()
    assert contents(earlier) == {**EARLIER, name: b"mine"}


def test_an_inventory_cannot_name_files_outside_its_folder(earlier):
    (earlier.parent / "a.csv").write_bytes(b"earlier")
    inventory = json.loads((earlier / INVENTORY).read_bytes())
    outside = dict.fromkeys(["../a.csv", str(earlier.parent / "a.csv")], inventory["a.csv"])
    (earlier / INVENTORY).write_text(json.dumps(inventory | outside), encoding="utf-8")
    replace_files(earlier, NAMES, LATER.items())
    assert (earlier.parent / "a.csv").exists()


def everything_in(folder):
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_an_inventory_cannot_claim_a_file_that_salmark_never_writes(earlier):
    (earlier / "thesis.tex").write_bytes(b"earlier")
    inventory = json.loads((earlier / INVENTORY).read_bytes())
    (earlier / INVENTORY).write_text(json.dumps(inventory | {"thesis.tex": inventory["a.csv"]}), encoding="utf-8")
    replace_files(earlier, NAMES, LATER.items())
    assert contents(earlier) == {**LATER, "thesis.tex": b"earlier"}


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs special rights")
@pytest.mark.parametrize(
    "link", ["figures", "a.csv", INVENTORY, ".salmark", ".salmark/lock", ".salmark/draft", ".salmark/draft/figures"]
)
def test_no_link_is_followed(earlier, link):
    outside = shutil.copytree(earlier, earlier.parent / "thesis")
    (outside / ".salmark/lock").write_bytes(b"mine")
    shutil.copytree(earlier / "figures", outside / ".salmark/draft/figures", dirs_exist_ok=True)
    before = everything_in(outside)
    shutil.rmtree(earlier / link) if (earlier / link).is_dir() else (earlier / link).unlink(missing_ok=True)
    (earlier / link).symlink_to(outside / link)
    with pytest.raises(SalmarkError, match=f"holds links.*{link}"):
        replace_files(earlier, NAMES, LATER.items())
    assert everything_in(outside) == before
    assert (earlier / link).is_symlink()


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs special rights")
@pytest.mark.parametrize("name", [".salmark/undo.json", f".salmark/draft/{INVENTORY}"])
@pytest.mark.parametrize("text", ["", "[]", '{"earlier":[],"new":["up/thesis"]}', '{"up/thesis/a.csv": "0"}'])
def test_opening_a_run_changes_nothing_and_writing_to_it_harms_no_neighbour(tmp_path, rng, name, text):
    maps, masks = write_dataset(tmp_path, rng)
    run = tmp_path / "run"
    salmark.evaluate(maps, masks=masks, measures="mae").save(run, report=False)
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "a.csv").write_bytes(b"mine")
    (run / "up").symlink_to("..")
    (run / name).write_text(text)
    before = everything_in(tmp_path)
    loaded = salmark.load(run)
    assert everything_in(tmp_path) == before
    loaded.save(run, report=False)
    assert (tmp_path / "thesis" / "a.csv").read_bytes() == b"mine"
    assert salmark.load(run).summary().equals(loaded.summary())


def test_a_failure_while_drafting_leaves_the_earlier_files(earlier):
    def failing():
        yield from LATER.items()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replace_files(earlier, NAMES, failing())
    assert contents(earlier) == EARLIER


def test_a_write_killed_at_any_step_leaves_one_whole_set_and_the_next_tidies_up(earlier):
    outcomes = []
    for step in itertools.count():
        script = WRITE_LATER.replace("{fault}", DIE_AT_A_STEP)
        if subprocess.run([sys.executable, "-c", script, earlier, str(step)]).returncode != 9:
            break
        assert len({content for name, content in contents(earlier).items() if not name.startswith(".")}) <= 1
        names = LATER if read_file(earlier, "a.csv") == b"later" else EARLIER
        outcomes.append({name: read_file(earlier, name) for name in names})
        check_replaceable(earlier, NAMES, LATER)
        replace_files(earlier, NAMES, EARLIER.items())
        assert contents(earlier) == EARLIER
    assert outcomes == [EARLIER] * outcomes.index(LATER) + [LATER] * outcomes.count(LATER)
    assert min(outcomes.count(EARLIER), outcomes.count(LATER)) > 8
    assert contents(earlier) == LATER


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_a_disk_that_takes_no_more_is_a_clear_error(earlier):
    script = WRITE_LATER.replace("{fault}", "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))")
    finished = subprocess.run([sys.executable, "-c", script, earlier], capture_output=True, encoding="utf-8")
    assert re.search("SalmarkError: Cannot write .* Free some space", finished.stderr)
    assert contents(earlier) == EARLIER


def test_a_reader_among_writers_gets_a_whole_run(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng)
    runs = [salmark.evaluate({name: folder}, masks=masks, measures="mae") for name, folder in maps.items()]
    runs[0].save(tmp_path / "run", report=False)

    def write_or_look(turn):
        if turn % 4 == 0:
            runs[turn // 4 % 2].save(tmp_path / "run", report=False)
        return salmark.load(tmp_path / "run").value("mae")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_or_look, range(120))) == {run.value("mae") for run in runs}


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
    assert (again._run.shown, again._run.testing.alpha) == (["mae"], 0.01)
    assert again.per_image().equals(hostile.per_image())
    again.save(folder, report=False)
    assert set(contents(folder)) == {"run.json", "scores.parquet"}
