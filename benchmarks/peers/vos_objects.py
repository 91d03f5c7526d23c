"""vos-benchmark's means of J and F, run in its own environment.

vos_objects.py CORES TRUTH RESULTS
"""

import json
import sys

from vos_benchmark.benchmark import benchmark

if __name__ == "__main__":
    cores, truth, results = sys.argv[1:]
    (both,), (j,), (f,), _ = benchmark([truth], [results], num_processes=int(cores), verbose=False)
    print(json.dumps({"jf_mean": both / 100, "j_mean": j / 100, "f_mean": f / 100}))
