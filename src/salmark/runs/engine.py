"""From a layout of folders to a finished run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from salmark.core.accumulator import Chunk, Observations, TruthSource, observe_chunk, raise_for, raise_for_unshared
from salmark.core.task import PAIR_SECONDS_PER_MEGAPIXEL, TruthSet, pixels_in
from salmark.errors import SalmarkError
from salmark.io.layout import DatasetFiles, Layout
from salmark.io.matching import Matched, match
from salmark.parallel.workers import Compute, run_chunks
from salmark.runs.breakdown import Breakdown
from salmark.runs.run import Dataset, Files, Run
from salmark.runs.settings import Study

_SHORT_CHUNK_SECONDS, _LONG_CHUNK_SECONDS = 0.04, 0.4
_CHUNKS = 300
_ROWS_IN_A_REFERENCE = 20


@dataclass
class _Job:
    name: str
    truth: TruthSet
    matched: Matched
    breakdowns: list[Breakdown]
    sources: dict[str, TruthSource] = field(init=False)
    observations: Observations = field(init=False)


def evaluate_layout(
    layout: Layout,
    truths: Sequence[TruthSet],
    study: Study,
    compute: Compute,
    *,
    missing: str = "error",
    by: Sequence[str | os.PathLike[str]] = (),
) -> Run:
    jobs = [_plan(files, truth, study, missing, by) for files, truth in zip(layout.datasets, truths, strict=True)]
    pending = jobs
    while pending:
        _observe(pending, study, compute)
        pending = [job for job in pending if job.truth.reconsider(job.observations.truth_remarks)]
    datasets, notes = [], list(layout.notes)
    for job in jobs:
        whole, *groups = _summarise(job, study)
        datasets += [whole, *groups]
        notes += [f"{job.name}: {note}" if len(jobs) > 1 else note for note in _notes(job, whole, study)]
        del job.observations
    references = dict.fromkeys(name for truth in truths for name in truth.references)
    return study.run([*layout.models, *references], datasets, notes)


def _plan(
    files: DatasetFiles, truth: TruthSet, study: Study, missing: str, by: Sequence[str | os.PathLike[str]]
) -> _Job:
    video = study.video
    if (video.trim_frames or video.pool_frames) and not truth.clips:
        raise SalmarkError("--trim-frames and --pool-frames are for video. Put {clip} in the path to the truth.")
    matched = match(files, truth.images, truth.clips, missing=missing, trim_frames=video.trim_frames)
    return _Job(files.name, truth, matched, [Breakdown(key, files.name, matched.images) for key in by])


def _observe(jobs: list[_Job], study: Study, compute: Compute) -> None:
    chunks: list[Chunk] = []
    places: list[tuple[_Job, slice]] = []
    seconds, largest = 0.0, 0
    for job in jobs:
        job.sources = job.truth.sources(job.matched, study)
        images = list(job.sources)
        job.observations = Observations.blank(len(images))
        per_image, memory = _cost_of_an_image(job, study)
        seconds, largest = seconds + per_image * len(images), max(largest, memory)
        chunk_seconds = min(max(_SHORT_CHUNK_SECONDS, per_image * len(images) / _CHUNKS), _LONG_CHUNK_SECONDS)
        step = max(1, round(chunk_seconds / per_image))
        for start in range(0, len(images), step):
            names = images[start : start + step]
            maps: dict[str, Sequence[str]] = {
                model: [paths[name] for name in names] for model, paths in job.matched.maps.items()
            }
            chunks.append(
                Chunk(
                    study.protocol, study.observers, [job.sources[name] for name in names], maps, job.truth.references
                )
            )
            places.append((job, slice(start, start + step)))
    total, finished = sum(len(job.sources) * len(job.matched.maps) for job in jobs), 0
    with closing(run_chunks(observe_chunk, chunks, compute, seconds=seconds, memory=largest)) as results:
        for index, part in results:
            raise_for_unshared(part.errors)
            job, rows = places[index]
            job.observations.insert(rows, part)
            finished += len(part.shares) * len(job.matched.maps)
            compute.progress("Scoring", finished, total)
    raise_for(error for job in jobs for error in job.observations.errors)


def _cost_of_an_image(job: _Job, study: Study) -> tuple[float, int]:
    """Roughly, the seconds for a usual image and the bytes for the largest."""
    images = list(job.sources)
    usual, most = job.truth.pixels(images)
    effort = 1 + sum(measure.effort for measure in study.measures)
    passes = len(job.matched.maps) + 1 + _ROWS_IN_A_REFERENCE * len(job.truth.references)
    # A model's maps may be far larger than the truth.
    _, in_a_map = pixels_in([paths[images[0]] for paths in job.matched.maps.values()])
    seconds = (usual / 1e6 * PAIR_SECONDS_PER_MEGAPIXEL * effort + 1e-4) * passes
    return seconds, max(most * (32 if effort == 1 else 128), in_a_map * 16)


def _summarise(job: _Job, study: Study) -> Iterator[Dataset]:
    images, observations = list(job.sources), job.observations
    clips = [job.truth.clips[image] for image in images] if job.truth.clips else None
    whole = study.dataset(job.name, images, observations, clips=clips)
    whole.files = Files(job.sources, job.matched.maps, job.matched.photos)
    yield whole
    for breakdown in job.breakdowns:
        for name, rows in breakdown.groups(images, observations.shares).items():
            if study.protocol.empty_masks != "skip" or observations.shares[rows].any():
                group = study.dataset(f"{job.name}/{name}", images, observations, clips=clips, rows=rows)
                group.parent = job.name
                yield group


def _notes(job: _Job, dataset: Dataset, study: Study) -> list[str]:
    images = list(job.sources)
    return [
        *job.truth.notes,
        *job.matched.notes,
        *job.truth.reading_notes(images, job.observations),
        *study.notes(dataset, images, job.observations),
        *(note for breakdown in job.breakdowns for note in breakdown.notes),
    ]
