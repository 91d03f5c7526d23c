"""Quoted rivals, layouts, seeds, the overall rank, gates, the grid and the search for a convention."""

import shutil

import numpy as np
import pytest
from support import blob, noisy, salmark_command, save, write_dataset

import salmark

QUOTED = "model,dataset,MAE,max F,Params (M)\nRival & Co,A,0.001,n/a,44.0\nRival & Co,B,0.9,0.5,44.0\ngood,A,,,7\n"


@pytest.fixture
def two_sets(tmp_path, rng):
    for dataset in "AB":
        write_dataset(tmp_path / "data" / dataset, rng, 8, ("good", "fair", "poor"))
    root = tmp_path / "data" / "{dataset}"
    maps = {model: root / "maps" / model for model in ("good", "fair", "poor")}
    return {"maps": maps, "masks": root / "masks", "measures": "mae,max_f", "workers": 1}


def latex(results):
    return results._document.as_text("latex")


def quoted(tmp_path, text=QUOTED, encoding="utf-8"):
    (tmp_path / "引用.csv").write_text(text, encoding=encoding)
    return tmp_path / "引用.csv"


def test_quoted_rivals_compete_are_never_tested_and_are_saved(two_sets, tmp_path):
    results = salmark.evaluate(**two_sets, quoted=quoted(tmp_path), latex_label={"fair": r"Fair~\cite{f}"})
    table = latex(results)
    assert r"Rival \& Co\textsuperscript{\dag{}} & 44.0 & \textbf{0.001} & -- & 0.900 & 0.500" in table
    assert r"good & 7 & \underline" in table
    assert r"Fair~\cite{f}" in table
    assert {*results.compare()["a"], *results.compare()["b"]} == {"good", "fair", "poor"}
    results.save(tmp_path / "run", report=False)
    assert latex(salmark.load(tmp_path / "run")) == table


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (QUOTED.replace("\n", "\r\n"), "utf-8-sig"),
        (QUOTED.replace(",", "\t"), "utf-16"),
        (QUOTED.replace(",", ";").replace("0.001", "0,001").replace("0.9;0.5", "0,9;0,5"), "utf-8"),
        (
            QUOTED.replace("model,dataset,MAE,max F", "Method, Dataset ,MAE↓,maxF↑").replace("n/a", "-") + "\n,,,,\n",
            "utf-8",
        ),
        (QUOTED.replace("max F", "Fmax"), "utf-8"),
        (QUOTED.replace(",0.5,", ",50%,"), "utf-8"),
    ],
)
def test_a_quoted_table_reads_the_same_however_it_was_saved(two_sets, tmp_path, text, encoding):
    results = salmark.evaluate(**two_sets)
    clean = latex(salmark.merge(results, quoted=quoted(tmp_path)))
    assert latex(salmark.merge(results, quoted=quoted(tmp_path, text, encoding))) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,dataset,mae\nX,Z,0.1\n", "no row for"),
        ("model,dataset,mae\nX,A,0.1\nX,A,0.2\n", "X"),
        ("model,dataset,mae\nX,A,small\n", "small"),
        ("model,dataset,Dice\nX,A,0.1\n", "several ways. Head it mean_dice if"),
        ("model,dataset,mDice\nX,A,0.1\n", "several ways. Head it mean_dice if"),
        ("model,dataset,Sen.\nX,A,0.1\n", "Head it mean_recall if"),
        ("model,mae\nX,0.1\n", "needs model and dataset"),
    ],
)
def test_a_doubtful_quoted_table_is_refused(two_sets, tmp_path, text, message):
    with pytest.raises(salmark.SalmarkError, match=message):
        salmark.evaluate(**two_sets | {"measures": "mae,mean_dice,mean_recall"}, quoted=quoted(tmp_path, text))


def test_a_layout_chooses_and_orders_and_loses_nothing(two_sets, tmp_path):
    results = salmark.evaluate(**two_sets, by="size", models="poor,good", datasets="B", decimals=2, no_letters=True)
    table = latex(results)
    assert table.index("poor &") < table.index("good &")
    assert f"{{{results.value('mae', model='good', dataset='B'):.2f}}}" in table
    assert not any(word in table for word in ("fair &", "{A (", "B/", "textsuperscript"))
    results.save(tmp_path / "run", report=False)
    whole = salmark.merge(tmp_path / "run", models="all", datasets="all", letters=True, decimals=3)
    assert latex(whole) == latex(salmark.evaluate(**two_sets, by="size"))
    group = next(name for name in whole.summary()["dataset"] if name.startswith("A/"))
    assert salmark.merge(whole, datasets=group).summary()["dataset"].unique(maintain_order=True).to_list() == [
        "A",
        group,
    ]


def test_a_later_model_replaces_an_earlier_one_only_on_request(two_sets):
    first = salmark.evaluate(**two_sets)
    later = salmark.evaluate(**two_sets | {"maps": {"good": two_sets["maps"]["poor"]}})
    with pytest.raises(salmark.SalmarkError, match="replace"):
        salmark.merge(first, later)
    merged = salmark.merge(first, later, replace=True)
    assert merged.models == first.models
    assert merged.value("mae", model="good", dataset="A") == first.value("mae", model="poor", dataset="A")


def test_seeds_are_one_row_with_their_deviation(tmp_path, rng):
    """Each seed's map is off by a constant, which is its MAE by definition."""
    errors = {"ours": (10, 20, 30), "theirs": (15, 35)}
    for image in "abcdef":
        mask = blob(rng)
        save(tmp_path / "masks" / f"{image}.png", mask.astype(np.uint8) * 255)
        for model, levels in errors.items():
            for seed, level in enumerate(levels):
                save(
                    tmp_path / model / f"s{seed}" / f"{image}.png", np.where(mask, 255 - level, level).astype(np.uint8)
                )
    maps = {model: tmp_path / model / "s{seed}" for model in errors}
    results = salmark.evaluate(maps, masks=tmp_path / "masks", measures="mae", scaling="none", workers=1)
    results.save(tmp_path / "run", report=False)
    for found in (results, salmark.load(tmp_path / "run")):
        assert found.models == ["ours", "theirs"]
        assert found.summary()["value"].to_list() == pytest.approx([20 / 255, 25 / 255])
        assert found.summary()["seed_std"].to_list() == pytest.approx([10 / 255, 200**0.5 / 255])
        # Every image favours ours by the same amount, so images alone would give p = 0.
        assert found.compare()["p"][0] > 0.5
        assert "training seeds" in repr(found)


def test_the_overall_rank_leaves_out_the_columns_with_a_gap(two_sets, tmp_path):
    overall = salmark.evaluate(**two_sets).overall()
    assert overall.select("model", "mean_rank", "first").rows() == [("good", 1, 1), ("fair", 2, 0), ("poor", 3, 0)]
    shutil.rmtree(tmp_path / "data" / "B" / "maps" / "good")
    assert salmark.evaluate(**two_sets).overall()["mean_rank"].to_list() == [1, 2, 3]


def test_a_gate_passes_within_the_margin_and_fails_beyond_it(two_sets, tmp_path):
    results = salmark.evaluate(**two_sets)
    assert salmark.gate(results, model="good", against="poor", margin={"mae": 0.001, "max_f": 0.001})
    assert not salmark.gate(results, model="poor", against="good", margin="mae=0.9,max_f=0.001")
    results.save(tmp_path / "run", report=False)
    for margin, status in (("mae=0.9", 0), ("mae=0.001", 1), ("mae=much", 2)):
        salmark_command(
            "gate", tmp_path / "run", "--model", "poor", "--against", "good", "--margin", margin, status=status
        )


def test_a_gate_says_whether_the_model_is_worse_or_the_images_too_few(two_sets):
    results = salmark.evaluate(**two_sets, datasets="A")
    options = {"model": "poor", "against": "good", "datasets": "A"}
    (test,) = salmark.gate(results, **options, margin="mae=0").tests
    for margin, words in (
        (test["loss"] / 2, "reaches the margin for mae on A"),
        ((test["loss"] + test["loss_at_most"]) / 2, "too few samples"),
    ):
        assert words in " ".join(repr(salmark.gate(results, **options, margin={"mae": margin})).split())
    assert f"{test['loss']:+.7f}" in repr(salmark.gate(results, **options, margin="mae=2e-6"))
    with pytest.raises(salmark.SalmarkError, match="under its own name"):
        salmark.gate(results, model="good", against="good", margin="mae=0")


def test_every_margin_counts_if_the_option_is_repeated(two_sets, tmp_path):
    salmark.evaluate(**two_sets).save(tmp_path / "run", report=False)
    margins = ["--margin", "mae=0.001", "--margin", "max_f=0.9"]
    salmark_command("gate", tmp_path / "run", "--model", "poor", "--against", "good", *margins, status=1)


@pytest.mark.parametrize(
    ("maps", "masks", "message"),
    [
        ("{dataset}/maps/{method}", "{dataset}/masks", "unknown field {method}"),
        ("{dataset}/maps/{model}", "{Dataset}/masks", "unknown field {Dataset}"),
        ("{dataset}/maps/{model}", "{dataset}/GT", "Nothing fits .*/GT"),
    ],
)
def test_a_mistyped_pattern_is_named(two_sets, tmp_path, maps, masks, message):
    with pytest.raises(salmark.SalmarkError, match=message):
        salmark.evaluate(tmp_path / "data" / maps, masks=tmp_path / "data" / masks)


def test_a_folder_may_have_braces_in_its_name(tmp_path, rng):
    maps, masks = write_dataset(tmp_path / "{backup}", rng)
    assert salmark.evaluate(maps, masks=masks, measures="mae", workers=1).models == ["good", "poor"]


@pytest.fixture
def planted(tmp_path, rng):
    """Noise grows from image 0 to image 4, and on `odd` one model alone fails."""
    for image, noises in {**{str(index): (0.05 + 0.1 * index,) * 2 for index in range(5)}, "odd": (0.02, 0.4)}.items():
        mask = blob(rng)
        save(tmp_path / "project" / "masks" / f"{image}.png", mask.astype(np.uint8) * 255)
        for model, noise in zip("ab", noises, strict=True):
            save(tmp_path / "project" / model / f"{image}.png", noisy(rng, mask, noise))
    folder = tmp_path / "project"
    results = salmark.evaluate([folder / "a", folder / "b"], masks=folder / "masks", measures="max_f,mae", workers=1)
    results.save(folder / "run", report=False)
    return folder


@pytest.mark.parametrize(("rule", "image"), [("best", "0"), ("worst", "4"), ("disagreement", "odd")])
def test_the_grid_chooses_by_its_rule_and_says_so(planted, rule, image):
    label = salmark.grid(planted / "run", rule=rule, rows=1, measure="max_f").get_label()
    assert label.startswith("Chosen by rule")
    assert label.endswith(f"Rows: {image}.")


@pytest.mark.lowest
def test_the_grid_follows_a_moved_project_and_names_what_has_changed(planted, tmp_path, rng):
    folder = planted.rename(tmp_path / "别处")
    assert str(tmp_path) not in (folder / "run" / "run.json").read_text("utf-8")
    salmark.grid(folder / "run", pick="1,odd", scores=True, out=tmp_path / "grid.pdf")
    assert (tmp_path / "grid.pdf").read_bytes().startswith(b"%PDF")
    save(folder / "b" / "1.png", noisy(rng, blob(rng)))
    with pytest.raises(salmark.SalmarkError, match="file of b for 1 has changed"):
        salmark.grid(folder / "run", pick="1")
    (folder / "a").rename(folder / "c")
    with pytest.raises(salmark.SalmarkError, match="files of a are no longer at"):
        salmark.grid(folder / "run", pick="odd")


def test_match_finds_the_planted_option_and_no_impossible_number(tmp_path, rng):
    maps, masks = write_dataset(tmp_path, rng)
    inputs = {"maps": maps["good"], "masks": masks, "workers": 1}
    planted = salmark.evaluate(**inputs, measures="max_f,max_e", e_divisor="n-1", beta_squared=1)
    numbers = {name: f"{planted.value(name):.5f}" for name in ("max_f", "max_e")}
    found = salmark.compare_protocols(**inputs, match=numbers)
    assert found.changes[0] == {"e_divisor": "n-1", "beta_squared": 1}
    nothing = salmark.compare_protocols(**inputs, match="mae=0.777")
    assert nothing.changes == []
    assert "None of" in repr(nothing)


def test_evaluate_shows_a_chosen_group_and_refuses_an_unknown_one_before_the_work(two_sets, tmp_path):
    shown = salmark.evaluate(**two_sets, by="size", datasets="A/medium").summary()["dataset"]
    assert shown.unique(maintain_order=True).to_list() == ["A", "A/medium"]
    (tmp_path / "data" / "A" / "masks" / "003.png").write_bytes(b"")
    with pytest.raises(salmark.SalmarkError, match="Unknown data set 'A/huge'"):
        salmark.evaluate(**two_sets, by="size", datasets="A/huge")
