"""How well one clustering agrees with the true one."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True, slots=True)
class Accuracy:
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


@dataclass(frozen=True, slots=True)
class Evaluation:
    records: int
    pairwise: Accuracy
    """Over pairs of records, so large clusters weigh most."""
    bcubed: Accuracy
    """Over records, each by how much of its cluster is right."""


def compare(found: pl.Series, true: pl.Series) -> Evaluation:
    """From two labels for each record. A null label is a cluster of one. A ratio with nothing to count is 1."""

    def sizes(*names: str) -> pl.Expr:
        labelled = pl.all_horizontal(pl.col(*names).is_not_null())
        return pl.when(labelled).then(pl.len().over(*names)).otherwise(1).cast(pl.Int64)

    labels = pl.DataFrame({"found": found, "true": true})
    both, *others = labels.select(both=sizes("found", "true"), found=sizes("found"), true=sizes("true"))
    pairwise = [
        float((both - 1).sum()) / pairs if (pairs := float((size - 1).sum())) else 1.0 for size in others
    ]
    bcubed = [float((both / size).sum()) / len(size) if len(size) else 1.0 for size in others]
    return Evaluation(len(labels), Accuracy(*pairwise), Accuracy(*bcubed))
