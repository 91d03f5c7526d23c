"""The document of whether a model is no worse than another."""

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
                *(_signed(value) for value in (test.loss, test.most)),
                p_value(test.p),
                f"{test.n:,}",
                "yes" if test.is_shown else "no",
            ]
            for dataset, name, margin, test in self.tests
        ]
        heading = ["data set", "measure", "margin", "loss", "at most", "p", "n", "shown"]
        yield Table(heading, rows, f"{self.model} against {self.against}", keys=2)
        yield Legend(
            f"The loss is by how much {self.model} is worse; below 0 it is better. It is shown to be no worse where "
            f"the one-sided {100 * (1 - self.alpha):g}% bound of that loss is below the margin."
        )
        yield from (Readings(reading_lines(self.run)), Signature(self.run.signature))
        failed = [f"{name} on {dataset}" for dataset, name, _, test in self.tests if not test.is_shown]
        if failed:
            yield Verdict(
                f"Not shown for {listed(failed)}: {self.model} may be worse than {self.against} by the margin or more."
            )
        else:
            yield Verdict(f"{self.model} is no worse than {self.against}, within every margin.")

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


def _signed(value: float | None) -> str:
    return "–" if value is None else f"{value:+z.4f}"
