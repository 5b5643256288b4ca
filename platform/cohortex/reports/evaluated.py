"""One evaluation in one cohort, as the sections of a report look it up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from cohortex.evaluation.results import Results

Row = dict[str, Any]


@dataclass(frozen=True)
class Evaluated:
    cohort: str
    results: Results
    metrics: pl.DataFrame
    effects: pl.DataFrame
    trials: pl.DataFrame
    notes: Sequence[str] = ()

    @property
    def is_primary(self) -> bool:
        return self.results.name == "primary"

    @property
    def title(self) -> str:
        return self.cohort if self.is_primary else f"{self.cohort}, {self.results.name.replace('_', ' ')}"

    @property
    def subgroups(self) -> list[str]:
        return self.metrics["subgroup"].unique(maintain_order=True).to_list()[1:]

    def metric(self, name: str, subgroup: str = "all", threshold: float | None = None) -> Row | None:
        """Return a figure. One that has a threshold is given at the first, unless another is named."""
        at = self.results.thresholds[0] if threshold is None else threshold
        return self._metrics.get((name, subgroup, None)) or self._metrics.get((name, subgroup, at))

    def effect(self, outcome: str, family: str, term: str) -> Row | None:
        return self._effects.get((outcome, family, term))

    @cached_property
    def group_effects(self) -> dict[str, Row]:
        """For each outcome, the group effect on the scale on which it is graded."""
        graded = self.effects.filter(pl.col("term") == "positive", pl.col("scale") != "link")
        return {row["outcome"]: row for row in graded.iter_rows(named=True)}

    def outcomes_of(self, family: str) -> dict[str, str]:
        """Return the outcomes that were fitted in a family, with their labels."""
        names = self.effects.filter(family=family)["outcome"].unique(maintain_order=True)
        return {name: self.results.outcomes[name].label for name in names}

    @cached_property
    def _metrics(self) -> dict[tuple[str, str, float | None], Row]:
        return {(row["metric"], row["subgroup"], row["threshold"]): row for row in self.metrics.iter_rows(named=True)}

    @cached_property
    def _effects(self) -> dict[tuple[str, str, str], Row]:
        return {(row["outcome"], row["family"], row["term"]): row for row in self.effects.iter_rows(named=True)}
