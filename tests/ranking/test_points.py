"""The table's arithmetic, on published figures."""

import itertools

import numpy as np
import pytest
from scipy.stats import rankdata

import salmark
from salmark import SalmarkError
from salmark.ranking import points

# The worked example of docs/scorecard.md, whose points were added up by hand from the method's rules.
EXAMPLE = """\
model,recall,precision,AUC,σ,F,basis,training,tuning,shape,resists_geometry,resists_noise,real_time,full_resolution
A,0.60,0.50,0.98,0.40,0.52,biological,no,yes,none,yes,yes,no,no
B,0.50,0.80,0.90,0.20,0.70,computational,no,no,good,yes,no,yes,yes
C,0.70,0.75,0.90,0.30,0.74,hybrid,yes,yes,rough,no,yes,no,yes
"""
POINTS = {"A": [2, 1, 7, 2, 0, 2, 0, 14], "B": [0, 2, 8.5, 5, 2, 1, 2, 20.5], "C": [1, 0, 8.5, 5, 1, 1, 1, 17.5]}


@pytest.fixture
def rank(tmp_path):
    def ranked(text=EXAMPLE, **options):
        (tmp_path / "figures.csv").write_text(text, encoding="utf-8")
        return salmark.scorecard(published=tmp_path / "figures.csv", **options)

    return ranked


def points_of(scorecard):
    return {row[0]: list(row[1:9]) for row in scorecard.table().rows()}


def test_the_worked_example(rank):
    found = rank()
    assert points_of(found) == POINTS
    assert found.table().select("model", "rank").rows() == [("B", 1), ("C", 2), ("A", 3)]
    reasons = {row[:2]: row[-2:] for row in found.cells().rows()}
    assert reasons["A", "coverage"] == ("published", "1 (F 0.520) + 1 (σ 0.400)")
    assert reasons["B", "shape"] == ("declared", "declared: shape good")
    assert found.verdict.startswith("B wins with 20.5 points, ahead of C with 17.5")
    # B has 2 points more than C for autonomy, and 1 more for its declared shape; their rank sums are equal.
    assert (
        "chiefly on less need of training or tuning (+2) and on the shape of its maps, as declared (+1)"
        in found.verdict
    )


def test_dropping_a_rival_ranks_the_others_again(rank):
    found = rank(weights="biology=3")
    assert [row[-1] for row in points_of(found).values()] == [20.5, 19.5, 18]
    leaders = {omission.dropped: omission.leaders for omission in found._document.decision.omissions}
    # By hand: without A, B has 7 + 6.5 + 3 = 16.5 and C 6 + 5.5 + 3 = 14.5; without C, A has 9 + 6 + 2 and B 7 + 6 + 4.
    assert (leaders["A"], leaders["C"], leaders["autonomy"]) == (["B"], ["A", "B"], ["C"])
    assert "the criterion autonomy (C wins)" in found.verdict


def test_unknown_cells_make_ranges_and_leave_the_winner_open(rank):
    found = rank(EXAMPLE.replace("hybrid,yes,yes,rough", ",,,"))
    row = found.table().filter(model="C").row(0, named=True)
    assert (row["biology"], row["total"], row["total_low"], row["total_high"]) == (None, None, 15.5, 21.5)
    assert (row["rank"], row["rank_low"], row["rank_high"]) == (None, 1, 2)
    assert found.winner is None
    assert found.verdict.startswith("No winner is certain")
    assert rank(EXAMPLE.replace("hybrid,yes", ",yes")).winner == "B"


def test_published_figures_are_not_passed_off_as_scores(rank):
    found = rank()
    assert found.summary().is_empty()
    assert "measured none of them" in found._repr_html_()
    with pytest.raises(SalmarkError, match=r"They are in table\(\)"):
        found.value("auc", model="A")


def test_equal_models_tie(rank):
    header, first, *_ = EXAMPLE.splitlines()
    found = rank("\n".join([header, first, first.replace("A", "Z", 1)]))
    assert found.table()["rank"].to_list() == [1, 1]
    assert found.verdict == "A and Z tie with 14 points."


def test_figures_meet_the_cut_offs(rank):
    table = "model,f,boundary_f,ms\na,0.5,0.5,40\nb,0.5,0.25,40.1\nc,0.5,0.249,\n"
    cells = {row[:2]: row[3:5] for row in rank(table).cells().rows()}
    assert [cells[model, "shape"] for model in "abc"] == [(2, 2), (1, 1), (0, 0)]
    assert [cells[model, "speed"] for model in "abc"] == [(1, 2), (0, 1), (0, 2)]
    stricter = rank(table, good_shape=0.6, real_time_ms=10)
    assert {row[:2]: row[3:5] for row in stricter.cells().rows()}["a", "shape"] == (1, 1)
    assert "good-shape:0.6|rough-shape:0.25|real-time-ms:10" in stricter.signature


def test_semicolons_decimal_commas_and_percentages_read_the_same(rank):
    assert points_of(rank("My table\n\n" + EXAMPLE.replace(",", ";").replace(".", ","))) == POINTS
    found = rank(EXAMPLE.replace("0.98", "98").replace("0.90", "90"))
    assert (points_of(found), found.table()["auc"].max()) == (POINTS, 0.98)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.98", "98", "auc above 1 for A"),
        ("0.52", "high", "row 2: f is 'high'"),
        ("hybrid", "hybird", "row 4: Unknown basis 'hybird'.*biological, hybrid, computational"),
        ("\nB,", "\na,", "Two models are called a"),
        ("model,", "who,", "needs one called model"),
    ],
)
def test_a_bad_table_is_refused(rank, old, new, message):
    with pytest.raises(SalmarkError, match=message):
        rank(EXAMPLE.replace(old, new))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "1,2"}, "seven numbers"),
        ({"weights": [1, 1, 1, 1, 1, 1, -1]}, "seven numbers"),
        ({"weights": "shap=2"}, "Did you mean 'shape'"),
        ({"retention": 90}, "retention= is 90"),
        ({"rough_shape": 0.7}, "above good_shape="),
        ({"deviation": "std"}, "rmse, spread"),
        ({"cards": {"A": {"bases": "hybrid"}}}, "The card of A: Unknown key 'bases'"),
        ({"masks": "gt"}, "Give no model, truth, protocol"),
        ({"sample": 3}, "or attack option"),
        ({"consistency": 75}, "consistency= is 75"),
    ],
)
def test_bad_options_are_refused(rank, options, message):
    with pytest.raises(SalmarkError, match=message):
        rank(**options)


def test_ranks_are_scipys_and_bound_every_value_of_the_unknown(rng):
    for _ in range(100):
        values = rng.integers(0, 4, rng.integers(1, 7)).astype(float)
        assert (points.ranks(values) == rankdata(values)).all()
        least, most = points.ranks(np.where(rng.random(len(values)) < 0.3, np.nan, values))
        assert ((least <= rankdata(values)) & (rankdata(values) <= most)).all()


def test_places_are_the_extremes_over_every_outcome(rng):
    for _ in range(50):
        least = rng.integers(0, 5, 4)
        most = least + rng.integers(0, 3, 4)
        outcomes = np.array(list(itertools.product(*map(range, least, most + 1))))
        places = rankdata(-outcomes, method="min", axis=1)
        assert (points.places(np.array([least, most])) == [places.min(axis=0), places.max(axis=0)]).all()


def test_a_tie_splits_its_resample():
    totals = np.array([[3, 1, 0], [2, 2, 0], [0, 1, 1], [5, 0, 0]])
    assert points.first_shares(np.array([totals, totals])).tolist() == [[2.5 / 4, 1 / 4, 0.5 / 4]] * 2
