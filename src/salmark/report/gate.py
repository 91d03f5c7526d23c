"""The document of whether a model is no worse than another."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from salmark.report.blocks import Block, Cell, Legend, Readings, Signature, Table, Verdict, listed, p_value
from salmark.report.document import Document, Record
from salmark.report.scores.records import reading_lines, reading_records
from salmark.runs.run import Run
from salmark.statistics.paired import no_worse


class GateDocument(Document):
    def __init__(self, run: Run, model: str, against: str, margins: Mapping[str, float], alpha: float) -> None:
        self.run, self.model, self.against, self.alpha = run, model, against, alpha
        self.tests = [
            (
                dataset.name,
                name,
                margin,
                no_worse(
                    dataset.sampled(model, name),
                    dataset.sampled(against, name),
                    run.measure(name).direction,
                    margin,
                    alpha,
                ),
            )
            for dataset in run.wholes
            for name, margin in margins.items()
        ]
        self.passed = all(test.is_shown for *_, test in self.tests)

    @property
    def notes(self) -> list[str]:
        return []

    def blocks(self) -> Iterator[Block]:
        rows: list[list[Cell | str]] = [
            [
                dataset,
                name,
                f"{margin:g}",
                *(_signed(value, margin) for value in (test.loss, test.most)),
                p_value(test.p),
                f"{test.n:,}",
                "yes" if test.is_shown else "no",
            ]
            for dataset, name, margin, test in self.tests
        ]
        heading = ["data set", "measure", "margin", "loss", "at most", "p", "n", "passes"]
        yield Table(heading, rows, f"{self.model} against {self.against}", keys=2)
        yield Legend(
            f"The loss says how much worse {self.model} is; below 0 it is better. A row passes if the upper "
            f"{100 * (1 - self.alpha):g}% bound of the loss, under 'at most', is below the margin."
        )
        yield from (Readings(reading_lines(self.run)), Signature(self.run.signature))
        yield Verdict(self._verdict())

    def _verdict(self) -> str:
        if self.passed:
            return f"{self.model} is no worse than {self.against}, within every margin."
        lost, undecided = list[str](), list[str]()
        for dataset, name, margin, test in self.tests:
            if not test.is_shown:
                (lost if test.loss is not None and test.loss >= margin else undecided).append(f"{name} on {dataset}")
        return (
            f"{self.model} does not pass."
            + f" Its loss against {self.against} reaches the margin for {listed(lost)}." * bool(lost)
            + f" There are too few samples to show that the loss is below the margin for {listed(undecided)}."
            * bool(undecided)
        )

    def records(self) -> list[Record]:
        return [
            {
                "dataset": dataset,
                "measure": name,
                "margin": margin,
                "loss": test.loss,
                "loss_at_most": test.most,
                "p": test.p,
                "n": test.n,
                "shown": test.is_shown,
            }
            for dataset, name, margin, test in self.tests
        ]

    def json(self) -> dict[str, Any]:
        verdict = {"model": self.model, "against": self.against, "alpha": self.alpha, "passed": self.passed}
        return {
            "signature": self.run.signature,
            **verdict,
            "gate": self.records(),
            "readings": reading_records(self.run),
        }


def _signed(value: float | None, margin: float) -> str:
    """With a digit more than the margin's first."""
    decimals = max(4, 1 - math.floor(math.log10(margin or 1)))
    return "–" if value is None else f"{value:+z.{decimals}f}"
