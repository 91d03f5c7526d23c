import pytest

from salmark.errors import SalmarkError
from salmark.models import Card, folder_card, read_cards, resolve_model
from salmark.models.built_in import built_in_models

CARDS = """\
[sr]
tuning = false

["我的模型"]
title = "显著性"
basis = "Hybrid"
training = true
shape = "ｎｏｎｅ"
departures = "One."
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "卡片.toml"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_cards_are_read_as_any_editor_saves_them(path, encoding, newline):
    path.write_text(CARDS, encoding=encoding, newline=newline)
    assert read_cards(path) == {
        "sr": Card(tuning=False),
        "我的模型": Card(title="显著性", basis="hybrid", training=True, shape="none", departures=("One.",)),
    }


def test_a_card_overrides_only_what_it_states():
    original = resolve_model("it")
    card = original.with_card(Card(tuning=False, real_time=True)).card
    assert (card.tuning, card.real_time, card.basis, card.shape) == (False, True, "biological", None)
    assert resolve_model("it").card.tuning is True


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("[net]\ntrainig = true", ["[net]", "'trainig'", "Did you mean 'training'", "real_time"]),
        ('[net]\nbasis = "neural"', ["[net]", "basis 'neural'", "biological, hybrid, computational"]),
        ("# Nothing yet.", ["holds no cards"]),
        ("[net]\nshape = 2", ["shape 2", "good, rough, none"]),
        ('[net]\ntuning = "no"', ["tuning is 'no'", "true, false"]),
        ("[net]\nreal_time = 1", ["real_time is 1", "true, false"]),
        ("[net]\ntitle = 3", ["title", "text in quotes"]),
        ('basis = "hybrid"', ["'basis' belongs to no model"]),
        ("[net-v1.2]\ntuning = true", ['["net-v1.2"]']),
        ("[net]\ntuning = True", ["line 2", "lower case"]),
        ("[net]\nbasis = “hybrid”", ["line 2", "straight quotes"]),
    ],
)
def test_a_mistake_is_named_with_its_file_and_the_choices(path, text, parts):
    path.write_text(text, encoding="utf-8")
    with pytest.raises(SalmarkError) as raised:
        read_cards(path)
    for part in [str(path), *parts]:
        assert part in str(raised.value)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_refused_with_the_remedy(path, encoding):
    path.write_text(CARDS, encoding=encoding)
    with pytest.raises(SalmarkError, match="encoding UTF-8"):
        read_cards(path)


def test_a_missing_file_is_named(path):
    with pytest.raises(SalmarkError, match=r"Cannot read .*卡片"):
        read_cards(path)


def test_a_card_made_in_python_is_checked_too():
    with pytest.raises(SalmarkError, match="biological, hybrid, computational"):
        Card(basis="bio")


def test_a_folder_of_maps_may_hold_a_card(tmp_path):
    assert folder_card(tmp_path) == Card()
    (tmp_path / "card.toml").write_text("real_time = false")
    assert folder_card(tmp_path) == Card(real_time=False)
    (tmp_path / "card.toml").write_text("[net]\nreal_time = false")
    with pytest.raises(SalmarkError, match=r"card\.toml.*Remove \[net\]"):
        folder_card(tmp_path)


def test_built_in_cards_state_every_fact_and_declare_no_measurement():
    facts = {"title", "citation", "basis", "training", "tuning", "full_resolution", "resolution", "departures"}
    assert " ".join(built_in_models()) == "it gbvs aim sr pqft ft msss hc rc sf center"
    for model in built_in_models().values():
        assert set(model.card.known()) == facts
