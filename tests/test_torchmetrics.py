"""A `Meter` that was given the same images is the reference."""

import importlib.util
import json
import os
import subprocess
import sys

import pytest

import salmark

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")

from salmark.torchmetrics import SaliencyMetric  # noqa: E402

OPTIONS = {"measures": "mae,max_f,pooled_iou", "beta_squared": 1}
# The ranks meet in a file, so that nothing listens beyond the loopback interface.
LIGHTNING_RUN = f"""
import json, os, pathlib
import lightning, torch, torchmetrics
from salmark.torchmetrics import SaliencyMetric

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.metrics = torchmetrics.MetricCollection([SaliencyMetric(**{OPTIONS})], prefix="val_")

    def training_step(self, batch):
        return self.layer(batch[1][..., None]).mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

    def validation_step(self, batch):
        self.metrics.update(batch[1] ** (self.current_epoch + 1), batch[2], names=batch[0])

    def on_validation_epoch_end(self):
        self.log_dict(self.metrics.compute())
        self.metrics.reset()

rank = int(os.environ["LOCAL_RANK"])
torch.distributed.init_process_group("gloo", pathlib.Path("meeting").absolute().as_uri(), world_size=2, rank=rank)
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.arange(9), *torch.load("batch.pt")), 2)
quiet = dict(logger=False, enable_checkpointing=False, enable_progress_bar=False, enable_model_summary=False)
trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=2, **quiet)
trainer.fit(Model(), loader, loader)
print(json.dumps({{name: float(value) for name, value in trainer.callback_metrics.items()}}))
"""


@pytest.fixture
def batch(rng):
    maps = torch.tensor(rng.random((9, 1, 12, 16)), dtype=torch.float32)
    return maps, maps + torch.tensor(rng.normal(0, 0.2, maps.shape)) > 0.7


def by_meter(maps, masks, prefix=""):
    meter = salmark.Meter(**OPTIONS)
    meter.update(maps, masks)
    return pytest.approx({prefix + name: value for name, value in meter.compute().to_dict().items()})


def floats(scores):
    return {name: value.item() for name, value in scores.items()}


def test_a_call_scores_its_batch_and_compute_scores_them_all(batch):
    maps, masks = batch
    metric = SaliencyMetric(**OPTIONS)
    for part in (slice(4), slice(4, 9)):
        assert floats(metric(maps[part], masks[part])) == by_meter(maps[part], masks[part])
        assert floats(metric.compute()) == by_meter(maps[: part.stop], masks[: part.stop])
    metric.reset()
    metric.update(maps[:2], masks[:2])
    assert floats(metric.compute()) == by_meter(maps[:2], masks[:2])


def test_a_collection_keeps_its_metrics_and_its_clones_apart(batch):
    maps, masks = batch
    others = {"errors": torchmetrics.MeanAbsoluteError(), "second": SaliencyMetric(measures="auc")}
    collection = torchmetrics.MetricCollection({"first": SaliencyMetric(**OPTIONS), **others})
    clone = collection.clone(prefix="test_")
    for part in (slice(4), slice(4, 9)):
        collection.update(maps[part], masks[part].float(), names=range(9)[part])
    clone.update(maps[:2], masks[:2].float())
    for scores, count, prefix in ((collection.compute(), 9, ""), (clone.compute(), 2, "test_")):
        assert 0 < scores.pop(f"{prefix}errors") < 0.5 < scores.pop(f"{prefix}auc")
        assert floats(scores) == by_meter(maps[:count], masks[:count], prefix)


def test_merging_forgets_the_earlier_scores(batch):
    first, second = SaliencyMetric(**OPTIONS), SaliencyMetric(**OPTIONS)
    first.update(batch[0][:4], batch[1][:4])
    second.update(batch[0][4:], batch[1][4:])
    first.compute()
    first.merge_state(second)
    assert floats(first.compute()) == by_meter(*batch)


def test_a_mistyped_option_is_named():
    with pytest.raises(salmark.SalmarkError, match="Did you mean 'measures'"):
        SaliencyMetric(measure="mae")


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_both_ranks_of_a_lightning_run_log_the_scores_of_all_images(batch, tmp_path):
    if not importlib.util.find_spec("lightning"):
        pytest.skip("lightning is absent")
    torch.save(batch, tmp_path / "batch.pt")
    (tmp_path / "train.py").write_text(LIGHTNING_RUN, encoding="utf-8")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    ranks = [
        subprocess.Popen(
            [sys.executable, "train.py"], cwd=tmp_path, env=environment | {"LOCAL_RANK": rank}, stdout=subprocess.PIPE
        )
        for rank in "01"
    ]
    try:
        for rank in ranks:
            output, _ = rank.communicate(timeout=200)
            assert rank.returncode == 0
            # The sampler pads the nine images to ten.
            assert json.loads(output.splitlines()[-1]) == by_meter(batch[0] ** 2, batch[1], "val_")
    finally:
        for rank in ranks:
            rank.kill()
