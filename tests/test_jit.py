"""Whatever is wrong with the cache of compiled kernels costs only time."""

import importlib.util
import os
import sys

import numba
import numpy as np
import pytest
from numba.core import caching
from processes import environment, output_of, posix_only, python_running

from salmark import jit

SOURCE = """
from salmark.jit import kernel

@kernel
def first(values):
    return values[0] + {}
"""
CALL = "import numpy, summing; print(summing.first(numpy.ones(1, '{}')))"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "summing.py").write_text(SOURCE.format(1))
    return tmp_path / "summing.py"


def run(source):
    """A fresh kernel's results for two types, and how many of them came from the cache."""
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("summing", source))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "summing", module)
        module.__spec__.loader.exec_module(module)
        results = [module.first(np.full(1, 2, np.uint8)), module.first(np.full(1, 0.5))]
    return results, sum(module.first.compiled.stats.cache_hits.values())


def flipped(content):
    middle = len(content) // 3
    return content[:middle] + bytes(255 - byte for byte in content[middle : middle + 40]) + content[middle + 40 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:100], flipped])
def test_a_damaged_file_is_replaced(source, suffix, damage):
    run(source)
    for path in source.parent.rglob(f"*.{suffix}"):
        path.write_bytes(damage(path.read_bytes()))
    assert run(source) == ([3, 1.5], 0)
    assert run(source) == ([3, 1.5], 2)


def test_code_for_another_type_is_not_run(source):
    """As when two first runs give one number to their files."""
    run(source)
    one, other = source.parent.rglob("*.nbc")
    one.write_bytes(other.read_bytes())
    assert run(source) == ([3, 1.5], 1)


@pytest.mark.lowest
def test_code_of_an_earlier_source_is_not_run(source):
    """As when the disk has room for the new index alone."""
    run(source)
    earlier = {path: path.read_bytes() for path in source.parent.rglob("*.nbc")}
    source.write_text(SOURCE.format(10))
    run(source)
    for path, content in earlier.items():
        path.write_bytes(content)
    assert run(source) == ([12, 10.5], 0)


def test_two_first_runs_share_a_cache(source):
    options = {"cwd": source.parent, "env": environment(NUMBA_CACHE_DIR=source.parent / "cache")}
    with python_running("-c", CALL.format("uint8"), **options) as one:
        assert output_of(CALL.format("float64"), **options) == "2.0\n"
        assert one.communicate() == ("2\n", "")
    assert run(source)[0] == [3, 1.5]


@posix_only
def test_a_cache_without_room_is_done_without(source):
    limit = (
        "import resource, sys; sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "
    )
    options = {"cwd": source.parent, "env": environment(NUMBA_CACHE_DIR=source.parent / "cache")}
    assert output_of(limit + CALL.format("uint8"), **options) == "2\n"
    assert not list(source.parent.rglob("*.nbc"))


@posix_only
def test_no_folder_need_be_writable(source):
    # Files stand where the folders would be, which stops root too.
    (source.parent / "__pycache__").touch()
    homeless = environment(HOME=os.devnull, XDG_CACHE_HOME=os.devnull, NUMBA_CACHE_DIR="")
    assert output_of(CALL.format("uint8"), cwd=source.parent, env=homeless) == "2\n"
    assert not list(source.parent.rglob("*.nbc"))


# As a later release might be: Numba's own module for the cache, with some of its text replaced.
CHANGED_NUMBA = """
import inspect, re, sys
from numba.core import caching, dispatcher

text, count = re.subn(sys.argv[1], sys.argv[2], inspect.getsource(caching))
assert count
exec(text, vars(caching))
dispatcher.FunctionCache = caching.FunctionCache

import numpy, summing
print(summing.first(numpy.ones(1)), sum(summing.first.compiled.stats.cache_hits.values()))
"""


@pytest.mark.parametrize(
    ("old", "new", "hits"),
    [
        (r"\b(_cache_file|IndexDataCacheFile)\b", r"new_\1", 1),
        (r"\b_load_overload\b", "_fetch", 1),
        (r"\b(load|save)(?=\((self, )?key)", r"\1_entry", 1),
        (r"\b(load|save)\((self, )?key", r"\g<0>, pickle", 0),
    ],
    ids=["other files", "other loader", "other methods", "other arguments"],
)
def test_a_change_to_numbas_private_parts_costs_only_time(source, old, new, hits):
    options = {"cwd": source.parent, "env": environment(NUMBA_CACHE_DIR=source.parent / "cache")}
    assert output_of(CHANGED_NUMBA, old, new, **options) == "2.0 0\n"
    assert output_of(CHANGED_NUMBA, old, new, **options) == f"2.0 {hits}\n"


def test_a_private_module_of_numba_may_go(source, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(numba.core, "serialize")
        patch.setitem(sys.modules, "numba.core.serialize", None)
        function = jit.kernel(lambda value: value + 1).compiled
    assert function(1) == 2


def test_an_untested_release_loads_in_its_own_way(source, monkeypatch):
    run(source)
    monkeypatch.setattr(jit, "_NEWEST_TESTED", (0, 0))
    loads, load = [], caching.Cache.load_overload
    monkeypatch.setattr(caching.Cache, "load_overload", lambda *arguments: loads.append(1) or load(*arguments))
    assert run(source) == ([3, 1.5], 2)
    assert len(loads) == 2


def test_numba_waits_for_the_first_call_and_a_kernel_that_calls_another_is_cached(source):
    source.write_text(SOURCE.format(1) + "\n@kernel\ndef twice(values):\n    return 2 * first(values)\n")
    code = (
        "import sys, numpy, summing, salmark.api.evaluate; "
        "print('numba' in sys.modules, summing.twice(numpy.ones(1)), len(summing.twice.compiled.stats.cache_hits))"
    )
    options = {"cwd": source.parent, "env": environment(NUMBA_CACHE_DIR=source.parent / "cache")}
    assert [output_of(code, **options) for _ in range(2)] == ["False 4.0 0\n", "False 4.0 1\n"]
