"""Stacks of tallies to a data set's figures, curves and per-image scores."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from salmark.core.dataset import ModelScores, Scores
from salmark.core.measure import Derivation, Measure, Pooling, Quantity, Tallier
from salmark.statistics.resampling import bootstrap_counts

if TYPE_CHECKING:
    from salmark.core.settings import Settings

# Formulas run on this many numbers at a time, which stay in the processor's cache.
_BLOCK = 16384


class _Sweep(NamedTuple):
    curve: np.ndarray
    per_image_mean: np.ndarray
    weights: np.ndarray
    """What each image counts for in the data set's figure."""
    pooling: Pooling | None


class Summariser:
    """Summarises any model on some rows of a data set's tallies."""

    def __init__(self, rows: np.ndarray, shares: np.ndarray, settings: "Settings", clips: Sequence[str] | None) -> None:
        self.rows, self.shares, self.protocol, self.seed = rows, shares[rows], settings.protocol, settings.testing.seed
        self.sample_of = np.arange(len(rows)) if clips is None else np.unique(clips, return_inverse=True)[1]
        self.pools_frames = settings.video.pool_frames and clips is not None

    def summarise(
        self, tallies: Mapping[Tallier, np.ndarray], measures: Sequence[Measure], curves: Mapping[str, Quantity]
    ) -> ModelScores:
        measures = [measure for measure in measures if measure.quantity and measure.quantity.tally in tallies]
        quantities = {measure.name: measure.quantity for measure in measures if measure.quantity}
        curves = {name: quantity for name, quantity in curves.items() if quantity.tally in tallies}
        sweeps = {
            quantity: self._sweep(quantity, tallies[quantity.tally])
            for quantity in {*quantities.values(), *curves.values()}
        }
        scores = {}
        for measure in measures:
            quantity = quantities[measure.name]
            scores[measure.name] = self._scores(quantity, tallies[quantity.tally], sweeps[quantity], measure.at_peak)
            if measure.truth_area and not np.isnan(scores[measure.name].value):
                (area,) = self._sweep(measure.truth_area, tallies[measure.truth_area.tally]).curve
                scores[measure.name] = scores[measure.name]._replace(truth_area=float(area))
        return ModelScores(scores, {name: sweeps[quantity].curve for name, quantity in curves.items()})

    def _sweep(self, quantity: Quantity, stack: np.ndarray) -> _Sweep:
        columns = slice(*quantity.columns)
        defined = quantity.is_defined(self.shares, self.protocol)
        pooling = quantity.pooling(self.protocol)
        means = np.full(len(self.rows), np.nan)
        weights = self._weights(np.ones_like(defined) if pooling and pooling.counts_every_image else defined)
        total = np.zeros(())
        for block, scores in self._blocks(quantity.derive, stack, columns):
            means[block] = scores.mean(axis=1)
            total = total + np.einsum("i,ij->j", weights[block], scores)
        means[~defined] = np.nan
        if np.isinf(means).any():
            # No spread, test or figure can hold an infinite score, and a mean without it would flatter the model.
            return _Sweep(np.full(1, np.nan), np.full_like(means, np.nan), weights, pooling)
        if pooling is not None:
            curve = pooling.combine(self._mean_terms(pooling.terms, stack, columns, weights), self.protocol)[0]
        elif np.isnan(total).any() or not weights.any():
            # The measure itself left some images out, which changes the weights.
            weights = self._weights(~np.isnan(means))
            curve = self._mean_terms(quantity.derive, stack, columns, weights)[0]
        else:
            curve = total / weights.sum()
        return _Sweep(curve, means, weights, pooling)

    def _scores(self, quantity: Quantity, stack: np.ndarray, sweep: _Sweep, at_peak: bool) -> Scores:
        if np.isnan(sweep.per_image_mean).all():
            return Scores(np.nan, sweep.per_image_mean)
        columns, per_image, value, peak = slice(*quantity.columns), sweep.per_image_mean, sweep.curve.mean(), None
        if at_peak:
            peak = int(sweep.curve.argmax())
            columns, value = slice(columns.start + peak, columns.start + peak + 1), sweep.curve[peak]
            at_threshold = [scores[:, 0] for _, scores in self._blocks(quantity.derive, stack, columns)]
            per_image = np.where(np.isnan(per_image), np.nan, np.concatenate(at_threshold))
        if sweep.pooling is None and not self.pools_frames:
            return Scores(float(value), per_image, peak)
        derive = quantity.derive if sweep.pooling is None else sweep.pooling.terms
        resampled = self._mean_terms(derive, stack, columns, sweep.weights, self._draws)
        if sweep.pooling is not None:
            resampled = sweep.pooling.combine(resampled, self.protocol)
        return Scores(float(value), per_image, peak, resampled.mean(axis=1))

    def _weights(self, counted: np.ndarray) -> np.ndarray:
        """Each clip weighs the same, unless frames are pooled."""
        if self.pools_frames:
            return counted.astype(np.float64)
        return counted / np.maximum(np.bincount(self.sample_of, counted), 1)[self.sample_of]

    def _mean_terms(
        self,
        derive: Derivation,
        stack: np.ndarray,
        columns: slice,
        weights: np.ndarray,
        draws: np.ndarray | None = None,
    ) -> np.ndarray:
        """Weighted means over the images: one, or one for each resample in `draws`."""
        total, weight = np.zeros(()), np.zeros(())
        for block, terms in self._blocks(derive, stack, columns, rows_at_once=512):
            drawn = weights[None, block] if draws is None else draws[:, self.sample_of[block]] * weights[block]
            total = total + np.tensordot(drawn, np.nan_to_num(terms), axes=1)
            weight = weight + drawn.sum(axis=1)
        with np.errstate(invalid="ignore"):
            return (total.T / weight).T

    def _blocks(
        self, derive: Derivation, stack: np.ndarray, columns: slice, rows_at_once: int | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        step = rows_at_once or max(1, _BLOCK // len(range(*columns.indices(stack.shape[-1]))))
        is_whole = len(self.rows) == len(stack)
        for start in range(0, len(self.rows), step):
            block = slice(start, start + step)
            yield block, derive(stack[block] if is_whole else stack[self.rows[block]], columns, self.protocol)

    @cached_property
    def _draws(self) -> np.ndarray:
        return bootstrap_counts(int(self.sample_of.max()) + 1, self.seed)
