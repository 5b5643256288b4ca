"""The evaluations of each algorithm that gave figures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from cohortex import Evidence
from cohortex_amyloid_trees.algorithm import LABELS
from cohortex_amyloid_trees.scorer import AmyloidTrees

PAGE_INCHES = 7.6


@dataclass(frozen=True)
class Judged:
    """One algorithm in one cohort."""

    evidence: Evidence
    cohort: str
    algorithm: str

    @property
    def label(self) -> str:
        return LABELS[self.algorithm]

    @cached_property
    def people(self) -> pl.DataFrame:
        return self.evidence.people(self.cohort, self.algorithm, ["age", "diagnosis"]).drop_nulls("truth")

    @cached_property
    def metrics(self) -> pl.DataFrame:
        return self.evidence.metrics.filter(cohort=self.cohort, evaluation=self.algorithm)

    @property
    def thresholds(self) -> list[float]:
        return self.metrics["threshold"].drop_nulls().unique().sort().to_list()

    def metric(self, name: str, threshold: float, subgroup: str = "all") -> dict[str, Any] | None:
        at = {} if name == "auc" else {"threshold": threshold}
        return self.evidence.metric(self.cohort, name, self.algorithm, subgroup=subgroup, **at)


def judged(scorer: AmyloidTrees, evidence: Evidence) -> dict[str, list[Judged]]:
    """Return them by cohort."""
    by_cohort = {
        cohort: [
            Judged(evidence, cohort, algorithm)
            for algorithm in scorer.algorithms
            if (evidence.metric(cohort, "auc", algorithm) or {}).get("value") is not None
        ]
        for cohort in evidence.cohorts
    }
    return {cohort: each for cohort, each in by_cohort.items() if each}
