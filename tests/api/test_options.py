"""The surface of the Python API. Whether a choice affects a measure is found by trying it."""

import inspect
import typing

import numpy as np
import pytest
from support import blob, noisy, salmark_command, save, write_dataset

import salmark
from salmark import SalmarkError
from salmark.core.options import literals_of, options_in
from salmark.tasks import TASKS, task_named

FUNCTIONS = (
    "evaluate",
    "compare_protocols",
    "score",
    "scorecard",
    "predict",
    "merge",
    "Meter",
    "inspect",
    "gate",
    "grid",
    "view",
)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_option_is_typed_in_the_signature_and_described(name):
    function = getattr(salmark, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
        assert parameter.name in (function.__init__ if name == "Meter" else function).__doc__


def test_a_choice_shows_its_values():
    hint = inspect.signature(salmark.evaluate).parameters["averaging"].annotation
    assert hint == typing.Literal["per-image", "f-of-means", "pooled"] | None


def test_a_mistyped_option_is_named():
    with pytest.raises(SalmarkError, match="Did you mean 'sigma'"):
        salmark.score(np.eye(4), fixations=[(1, 1)], sigmma=2)


def test_errors_spell_options_as_the_caller_does(tmp_path, rng):
    maps, masks = write_dataset(tmp_path / "a --sigma", rng)
    (maps["poor"] / "003.png").unlink()
    with pytest.raises(SalmarkError, match=r'a --sigma/maps/poor(.|\n)* pass missing="common" to score'):
        salmark.evaluate(maps, masks=masks)
    assert "pass --missing common to" in salmark_command("evaluate", *maps.values(), "--masks", masks, status=2).stderr
    with pytest.raises(SalmarkError, match=r"Pass sigma=, .* or density=\.$"):
        salmark.score(np.eye(4), fixations=[(1, 1)], measures="cc")
    with pytest.raises(SalmarkError, match=r"^beta_squared= is -1"):
        salmark.Meter(beta_squared=-1)


def test_results_show_only_their_public_names(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng)
    names = {name for name in dir(salmark.evaluate(maps, masks=masks)) if not name.startswith("_")}
    tables = {"summary", "per_image", "compare", "overall", "segmentation", "curves"}
    assert names == {"value", "to_dict", *tables, "figures", "save", "signature", "notes", "readings", "models"}


def test_a_signature_of_nss_alone_is_short(tmp_path, rng):
    save(tmp_path / "maps" / "a.png", noisy(rng, blob(rng)))
    (tmp_path / "gaze.csv").write_text("image,x,y\na,3,4\na,9,9\n")
    found = salmark.evaluate(tmp_path / "maps", fixations=tmp_path / "gaze.csv", size="maps", measures="nss")
    assert "|protocol:standard|resizing:bilinear|repeats:count|nss-divisor:n|drop-first:false|test:" in found.signature


# Every choice of objects is in every signature, and scanpaths have this test among their own.
@pytest.mark.parametrize("name", [name for name in TASKS if name not in ("objects", "scanpaths")])
def test_no_choice_that_a_measure_leaves_out_moves_it(name, rng):
    task, masks = task_named(name), [blob(rng), blob(rng), np.zeros((48, 64), bool)]
    maps = [noisy(rng, masks[0])[::2, ::2] // 2 + 9, np.zeros((48, 64), np.uint8), noisy(rng, masks[0]) // 2]
    points = np.repeat(rng.uniform(0, 48, (12, 2)), 2, axis=0)[:-3]
    truths = [{TASKS[name].ROLES["Arrays"][0]: mask} for mask in masks]
    if name == "fixations":
        truths = [{"fixations": points, "other_fixations": points[::-1, ::-1], "sigma": 4, "size": (64, 48)}] * 3
    measures = [
        item
        for item in task.measures.values()
        if not item.effort > 5 and {"photo", "video", "observers"}.isdisjoint(item.requires)
    ]
    protocol, names = task.protocols["standard"], [item.name for item in measures]

    def scores(**choice):
        return [
            salmark.score(item, measures=names, **truth, **choice) for item, truth in zip(maps, truths, strict=True)
        ]

    usual, moved = scores(), set()
    for choice, (hint, _) in options_in(protocol.options).items():
        for value in literals_of(hint) or [2 if choice == "mask_threshold" else 0.2]:
            for before, after in zip(usual, scores(**{choice: value}), strict=True):
                moved |= {(key, choice) for key in names if not np.isclose(before[key], after[key], 0, 1e-12, True)}
    assert len(moved) > len(measures)
    assert not {(key, choice) for key, choice in moved if choice not in (*protocol.always, *task.measures[key].choices)}
