"""The time and memory to read a large table of fixations, beside Polars' own, and the time for many small ones.

    python benchmarks/tables.py [--rows 3500000]

Each side runs in a process of its own, and times are CPU times without imports.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import timed

PROGRAM = """
import json, sys, time
import polars
from salmark.eye_data.files import read_fixations
start = time.process_time()
{}
print(json.dumps([time.process_time() - start, count]))
"""
SALMARK = "count = sum(map(len, read_fixations(sys.argv[1]).points.values()))"
POLARS = "count = len(polars.read_csv(sys.argv[1]))"


def tables(rows: int) -> dict[str, pl.DataFrame]:
    rng, index = np.random.default_rng(0), np.arange(rows)
    table = pl.DataFrame(
        {
            "image": "COCO_" + pl.Series(index // 700).cast(pl.String).str.zfill(12) + ".jpg",
            "observer": index // 14 % 50,
            "order": index % 14,
            "x": rng.uniform(0, 640, rows).round(1),
            "y": rng.uniform(0, 480, rows).round(1),
            "duration": rng.integers(60, 900, rows),
        }
    )
    whole = table.select("image", "observer", pl.col("x", "y").cast(pl.Int64))
    return {
        "whole pixels": whole,
        "decimals, order and duration": table,
        "whole pixels, rows shuffled": whole.sample(fraction=1, shuffle=True, seed=0),
    }


def time_small_tables(folder: Path) -> None:
    for name, table in tables(30).items():
        for index in range(1000):
            table.drop("image").write_csv(folder / f"{index}.csv")
        seconds, _ = json.loads(timed([sys.executable, "-c", PROGRAM.format(SALMARK), folder]).output)
        print(f"| 1,000 tables of 30 rows, {name} | {seconds:.2f} s | | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_500_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Table | salmark | Polars | Ratio | Memory | Polars' memory |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fixations.csv")
        for name, table in tables(options.rows).items():
            table.write_csv(path)
            times, sizes = [], []
            for work in (SALMARK, POLARS):
                runs = [timed([sys.executable, "-c", PROGRAM.format(work), path]) for _ in range(options.repeats)]
                seconds, count = min(json.loads(run.output) for run in runs)
                if count != options.rows:
                    sys.exit(f"{work} found {count} rows.")
                times.append(seconds)
                sizes.append(f"{max(run.megabytes for run in runs):.0f} MB")
            print(
                f"| {name} | {times[0]:.2f} s | {times[1]:.2f} s | {times[0] / times[1]:.1f}× | {' | '.join(sizes)} |"
            )
    with tempfile.TemporaryDirectory() as folder:
        time_small_tables(Path(folder))


if __name__ == "__main__":
    main()
