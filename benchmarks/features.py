"""Time the features that have no peer, through the command line and through Python, on your own files.

    python benchmarks/features.py IMAGES MASKS MAPS...

Each is timed as a whole process, on 20 images and on all of them. The floor is decoding the files once.
"""

import argparse
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import loky
from harness import SALMARK, floor, link, timed

import salmark

MODELS = ["it", "gbvs", "aim", "sr", "pqft", "ft", "msss", "hc", "rc", "sf"]


def features(folder):
    """By name: the command's arguments, the same in Python, and the folders that are read."""
    images, masks, out = (str(folder / name) for name in ("images", "masks", "out"))
    maps = str(folder / "maps/{model}")
    pairs = ["masks", "maps"]
    zipped, seeds, run = str(folder / "maps.zip/{model}"), str(folder / "maps/{seed}"), str(folder / "run")
    return {
        "`evaluate`": (["evaluate", maps, "--masks", masks], f"evaluate({maps!r}, masks={masks!r}).compare()", pairs),
        "`evaluate` of a zip archive": (
            ["evaluate", zipped, "--masks", masks],
            f"evaluate({zipped!r}, masks={masks!r}).compare()",
            pairs,
        ),
        "`evaluate` of seeds": (
            ["evaluate", f"ours={seeds}", "--masks", masks],
            f"evaluate(dict(ours={seeds!r}), masks={masks!r}).summary()",
            pairs,
        ),
        "`evaluate --measures errors`": (
            ["evaluate", maps, "--masks", masks, "--measures=errors"],
            f"evaluate({maps!r}, masks={masks!r}, measures='errors').compare()",
            pairs,
        ),
        "`inspect`": (["inspect", maps, "--masks", masks], f"inspect({maps!r}, masks={masks!r})", pairs),
        "`grid`": (["grid", run, "--out", f"{out}.pdf"], f"grid({run!r}, out={out + '.pdf'!r})", pairs),
        "`evaluate --measures dis`": (
            ["evaluate", maps, "--masks", masks, "--measures=dis"],
            f"evaluate({maps!r}, masks={masks!r}, measures='dis').compare()",
            pairs,
        ),
        "`evaluate` of video, by size": (
            ["evaluate", f"{maps}/{{clip}}", "--masks", f"{masks}/{{clip}}", "--by=size"],
            f"evaluate({maps + '/{clip}'!r}, masks={masks + '/{clip}'!r}, by='size').compare()",
            pairs,
        ),
        "`evaluate --out`": (
            ["evaluate", maps, "--masks", masks, "--images", images, "--out", out],
            f"evaluate({maps!r}, masks={masks!r}, images={images!r}).save({out!r})",
            pairs,
        ),
        "`protocols`": (
            ["protocols", maps, "--masks", masks],
            f"compare_protocols({maps!r}, masks={masks!r}).gaps()",
            pairs,
        ),
        "`predict`, ten models": (
            ["predict", *MODELS, "--images", images, "--out", out],
            f"predict({MODELS}, images={images!r}, out={out!r})",
            ["images"],
        ),
        "`scorecard`, ten models": (
            ["scorecard", *MODELS, "--images", images, "--masks", masks],
            f"scorecard({MODELS}, images={images!r}, masks={masks!r}).table()",
            ["images", "masks"],
        ),
    }


def lay_out(plan, folder, count):
    for index, (image, source) in enumerate(islice(plan.truth.source.files.items(), count)):
        paths = {"images": plan.photos.files[image], "masks": source}
        for name, path in (paths | {f"maps/{model}": found.files[image] for model, found in plan.maps.items()}).items():
            link(Path(path), folder / name / f"clip{index // 5}" / f"{index}{Path(path).suffix}")
    shutil.make_archive(str(folder / "maps"), "zip", folder / "maps")
    salmark.evaluate(folder / "maps/{model}", masks=folder / "masks", images=folder / "images").save(folder / "run")


def print_row(work, arguments, code, least, out):
    cells = []
    for command in ([*SALMARK, *arguments], code and [sys.executable, "-c", f"import salmark; salmark.{code}"]):
        shutil.rmtree(out, ignore_errors=True)
        cells.append(f"{timed(command).seconds:.1f} s" if command else "")
    print(f"| {work} | {' | '.join(cells)} | {f'{least:.2f} s' if least else ''} |", flush=True)


def time_a_papers_report(plan, folder):
    for index, (image, source) in enumerate(islice(cycle(plan.truth.source.files.items()), 5000)):
        link(Path(source), folder / "masks" / f"set{index % 5}" / f"{index}.png")
        for model, paths in enumerate(islice(cycle(plan.maps.values()), 20)):
            link(Path(paths.files[image]), folder / f"maps/model{model}/set{index % 5}/{index}.png")
    run, out = str(folder / "run"), str(folder / "out")
    salmark.evaluate(folder / "maps/{model}/{dataset}", masks=folder / "masks/{dataset}", progress=False).save(run)
    work = "`report --out`, 20 models × 5 data sets of 1,000"
    print_row(work, ["report", run, "--out", out], f"load({run!r}).save({out!r})", None, out)


def time_beside_a_plain_run(plan, folder):
    """Runs alternate, so that a busy machine slows both alike."""
    for index, (image, source) in enumerate(islice(cycle(plan.truth.source.files.items()), 1000)):
        for name, path in (
            {"masks": source} | {f"maps/{model}": maps.files[image] for model, maps in plan.maps.items()}
        ).items():
            link(Path(path), folder / "many" / name / f"set{index % 50}" / f"{index}.png")
            if index < 300:
                link(Path(path), folder / "one" / name / f"{index}.png")
    files, out = [folder / "one/maps/{model}", "--masks", folder / "one/masks"], ["--out", folder / "out"]
    for work, arguments, is_first in (
        ("`protocols`", ["protocols", *files], False),
        ("`evaluate --out`", ["evaluate", *files, *out], False),
        ("`evaluate`, first run", ["evaluate", *files], True),
    ):
        pairs = []
        for repeat in range(5):
            environment = {"NUMBA_CACHE_DIR": str(folder / f"cache{repeat}")} if is_first else None
            pairs.append(
                (timed([*SALMARK, *arguments], environment).seconds, timed([*SALMARK, "evaluate", *files]).seconds)
            )
        seconds, plain = map(median, zip(*pairs, strict=True))
        print(f"| {work}, 300 masks | {seconds:.1f} s: {seconds / plain:.1f} times a plain run of {plain:.2f} s | | |")
    files = [folder / "many/maps/{model}/{dataset}", "--masks", folder / "many/masks/{dataset}"]
    found = timed([*SALMARK, "evaluate", *files, *out])
    print(f"| `evaluate --out`, 50 data sets of 20 | {found.seconds:.1f} s; {found.cpu_seconds:.1f} s of CPU | | |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images")
    parser.add_argument("masks")
    parser.add_argument("maps", nargs="+")
    options = parser.parse_args()
    plan = salmark.evaluate(options.maps, masks=options.masks, images=options.images)._run.datasets[0].plan
    print("| Work | Command | Python script | Floor |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        first = timed([*SALMARK, "demo"], {"NUMBA_CACHE_DIR": str(Path(scratch, "cache"))})
        print(f"| `demo`, first run, with compilation | {first.seconds:.1f} s | | |")
        timed([*SALMARK, "demo"])
        print_row("`demo`", ["demo"], None, None, Path(scratch, "out"))
        for count in (20, len(plan.images)):
            folder = Path(scratch, str(count))
            lay_out(plan, folder, count)
            for name, (arguments, code, read) in features(folder).items():
                least = floor([path for part in read for path in (folder / part).rglob("*.*")], loky.cpu_count())
                print_row(f"{name}, {count} images", arguments, code, least, folder / "out")
        time_beside_a_plain_run(plan, Path(scratch, "plain"))
        time_a_papers_report(plan, Path(scratch, "paper"))


if __name__ == "__main__":
    main()
