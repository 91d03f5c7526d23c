"""A `Meter` in the shape of a torchmetrics `Metric`, for Lightning and `MetricCollection`."""

from typing import Any, Self, Unpack

from salmark.api.meter import Meter
from salmark.api.options import MeterOptions
from salmark.api.public import public
from salmark.api.results import Results
from salmark.errors import import_extra

_Metric: Any = import_extra(
    "torchmetrics", extra="torchmetrics", package="torchmetrics", purpose="SaliencyMetric"
).Metric

import torch  # noqa: E402


class SaliencyMetric(_Metric):
    """Scores batches like a `Meter`. In a distributed run, `compute` gives the scores of all ranks' images.

    Examples
    --------
    >>> metric = SaliencyMetric(measures="mae,max_f")
    >>> metric.update(logits.sigmoid(), masks)
    >>> metric.compute()["max_f"]
    """

    is_differentiable = False

    @public
    def __init__(
        self, *, sync_on_compute: bool = True, process_group: Any = None, **options: Unpack[MeterOptions]
    ) -> None:
        """`sync_on_compute` and `process_group` are those of torchmetrics. The other options are a `Meter`'s."""
        super().__init__(sync_on_compute=sync_on_compute, process_group=process_group)
        self._options = options
        self._meter = Meter(**options)

    def update(self, preds: Any, target: Any, names: Any = None, images: Any = None, **guides: Any) -> None:
        """Add maps and their truth, as in `Meter.update`."""
        self._meter.update(preds, target, names=names, images=images, **guides)

    def forward(
        self, preds: Any, target: Any, names: Any = None, images: Any = None, **guides: Any
    ) -> dict[str, torch.Tensor]:
        """Add a batch, and return the scores of that batch alone. This takes twice as long as `update`."""
        self.update(preds, target, names, images, **guides)
        batch = Meter(**self._options)
        batch.update(preds, target, names=names, images=images, **guides)
        return self._tensors(batch.compute())

    def compute(self) -> dict[str, torch.Tensor]:
        """A score for each measure."""
        return self._tensors(self.results())

    def results(self) -> Results:
        """The same scores with their intervals, curves and notes. Like `compute`, every rank must call it."""
        if not (self.sync_on_compute and torch.distributed.is_available() and torch.distributed.is_initialized()):
            return self._meter.compute()
        shares: list[Any] = [None] * torch.distributed.get_world_size(self.process_group)
        torch.distributed.all_gather_object(shares, self._meter, self.process_group)
        total = Meter(**self._options)
        for share in shares:
            total.merge(share)
        return total.compute()

    def merge_state(self, incoming_state: Self) -> None:
        """Add the images of another metric."""
        self._meter.merge(incoming_state._meter)
        # Only an update tells the base class that there are new images.
        self.update([], [])

    def reset(self) -> None:
        super().reset()
        self._meter.reset()

    def _tensors(self, results: Results) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(value, device=self.device) for name, value in results.to_dict().items()}
