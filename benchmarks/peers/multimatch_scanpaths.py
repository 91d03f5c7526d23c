"""multimatch-gaze's five similarities for one observer against the others, and the CPU time of a pair.

multimatch_scanpaths.py PAIRS.json WIDTH HEIGHT
"""

import json
import sys
import time
from pathlib import Path

import multimatch_gaze
import numpy as np

FIELDS = [("start_x", float), ("start_y", float), ("duration", float)]


def main():
    screen, means, pairs = [int(side) for side in sys.argv[2:]], [], 0
    images = [
        [np.array([(x, y, duration / 1000) for x, y, duration in path], FIELDS) for path in paths]
        for paths in json.loads(Path(sys.argv[1]).read_text())
    ]
    start = time.process_time()
    for predicted, *others in images:
        means.append(np.nanmean([multimatch_gaze.docomparison(human, predicted, screen) for human in others], axis=0))
        pairs += len(others)
    print(json.dumps({"seconds": (time.process_time() - start) / pairs, "means": np.nanmean(means, axis=0).tolist()}))


main()
