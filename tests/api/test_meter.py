"""The meter is checked against `evaluate` on the same pairs, saved as files."""

import pickle

import numpy as np
import pytest
from support import blob, noisy, save, write_dataset

import salmark


@pytest.fixture
def batch(rng):
    masks = np.array([blob(rng) for _ in range(6)])
    return np.array([noisy(rng, mask) for mask in masks]), masks


def summary_of(*updates, **options):
    meter = salmark.Meter(**options)
    for maps, masks in updates:
        meter.update(maps, masks)
    return meter.compute().summary()


@pytest.mark.lowest
def test_same_results_as_evaluate(batch, tmp_path):
    for index, (saliency, mask) in enumerate(zip(*batch, strict=True)):
        save(tmp_path / "model" / f"{index}.png", saliency)
        save(tmp_path / "val" / f"{index}.png", mask)
    meter = salmark.Meter(dataset="val", protocol="basnet")
    meter.update(*batch)
    found, expected = meter.compute(), salmark.evaluate(tmp_path / "model", masks=tmp_path / "val", protocol="basnet")
    assert found.summary().equals(expected.summary())
    assert found.per_image().equals(expected.per_image())
    assert (found.signature, found._run.datasets[0].fingerprint) == (
        expected.signature,
        expected._run.datasets[0].fingerprint,
    )


def test_every_shape_of_batch_and_form_of_mask(batch):
    maps, masks = batch
    expected = summary_of(batch)
    for updates in (
        zip(maps, masks, strict=True),
        [(maps[:, None], masks[:, None])],
        [(maps[:, None], masks.astype(np.int64))],
        [(maps[..., None], masks.astype(np.float32))],
        [(list(maps), list(masks * 255.0))],
        [(maps[:1], masks[:1] * np.uint8(3)), (maps[1:], masks[1:] * np.uint8(2))],
    ):
        assert summary_of(*updates).equals(expected)


def test_a_batch_that_contradicts_the_reading_is_an_error(batch):
    maps, masks = batch
    with pytest.raises(salmark.SalmarkError, match="earlier batches"):
        summary_of((maps[:1], masks[:1] * np.uint8(60)), (maps[1:], masks[1:] * np.uint8(255)))


def test_inputs_are_never_changed(batch):
    maps, masks = np.float32(batch[0] / 64 - 2), np.float32(batch[1])
    copies = maps.copy(), masks.copy()
    summary_of((maps, masks))
    assert (maps == copies[0]).all()
    assert (masks == copies[1]).all()
    assert maps.flags.writeable


def test_pickled_shares_merge_and_padding_counts_once(batch):
    maps, masks = batch
    ranks = [salmark.Meter(), salmark.Meter()]
    for meter, rows in zip(ranks, ([0, 2, 4, 1], [5, 3, 1, 0]), strict=True):
        meter.update(maps[rows], masks[rows], names=np.array(rows))
    merged = salmark.Meter()
    for meter in ranks:
        merged.merge(pickle.loads(pickle.dumps(meter)))
    assert merged.compute().summary().equals(summary_of(batch))
    assert "2 repeats" in merged.compute().notes[0]
    with pytest.raises(salmark.SalmarkError, match="different settings"):
        merged.merge(salmark.Meter(protocol="basnet"))
    merged.reset()
    with pytest.raises(salmark.SalmarkError, match="empty"):
        merged.compute()


def test_a_refused_batch_adds_nothing(batch):
    maps, masks = batch
    meter, broken = salmark.Meter(), maps / 255
    broken[4, 0, 0] = np.nan
    with pytest.raises(salmark.SalmarkError, match="Map 4 holds NaN"):
        meter.update(broken, masks)
    with pytest.raises(salmark.SalmarkError, match="6 maps but 5 masks"):
        meter.update(maps, masks[:5])
    assert len(meter) == 0


def test_swapped_arguments_are_refused(batch):
    with pytest.raises(salmark.SalmarkError, match="swapped"):
        summary_of(batch[::-1])


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
def test_torch_tensors(batch, precision):
    torch = pytest.importorskip("torch")
    maps = torch.tensor(batch[0][:, None] / 255, requires_grad=True).to(getattr(torch, precision))
    expected = summary_of((np.float32(maps.tolist()), batch[1]))
    assert summary_of((maps, torch.tensor(batch[1][:, None]).long())).equals(expected)


def test_a_sparse_tensor_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(salmark.SalmarkError, match=r"sparse.*to_dense"):
        salmark.Meter().update(torch.eye(4), torch.eye(4).to_sparse())


def test_a_flat_dictionary_names_only_what_varies(tmp_path, rng):
    for dataset in "xy":
        write_dataset(tmp_path / dataset, rng, names=2)
    maps = {model: tmp_path / "{dataset}/maps" / model for model in ("good", "poor")}
    results = salmark.evaluate(maps, masks=tmp_path / "{dataset}/masks", measures="mae,auc")
    rows = results.summary().select("dataset", "model", "measure", "value").rows()
    assert results.to_dict() == {"/".join(names): value for *names, value in rows}
    alone = salmark.evaluate(tmp_path / "y/maps/poor", masks=tmp_path / "y/masks", measures="mae,auc").to_dict()
    assert alone == {name: results.to_dict()[f"y/poor/{name}"] for name in ("mae", "auc")}
