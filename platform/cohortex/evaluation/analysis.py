"""The columns that an evaluation works on, wherever they came from, and the rows that it produces."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from cohortex import stats
from cohortex.evaluation.discovery import with_discoveries
from cohortex.evaluation.results import EFFECTS, METRICS, TRIALS, Curve, OutcomeResults, Results
from cohortex.formatting import SMALLEST_COUNT, listed
from cohortex.scoring.evaluation import Evaluation, PriorSettings
from cohortex.scoring.output import Output

CONTINUOUS = ("gaussian_by_group", "gaussian", "student", "skew_normal")
USUAL_SHARE = 0.8
"""A default covariate that fewer people have is left out, since it would shrink every model's sample."""


@dataclass(frozen=True)
class Measure:
    """An outcome, and how to model it."""

    name: str
    label: str
    values: pl.Series
    family: str
    domain: str = "outcomes"
    worse: str | None = None
    levels: tuple[str, ...] | None = None
    rope: float | None = None
    priors: PriorSettings = field(default_factory=dict)
    note: str | None = None


@dataclass(frozen=True)
class Analysis:
    """A value a person in each column. No score is null."""

    settings: Evaluation
    score: pl.Series
    truth: pl.Series | None = None
    output: Output = field(default_factory=Output)
    site: pl.Series | None = None
    flags: pl.Series | None = None
    sd: pl.Series | None = None
    single_pass: pl.Series | None = None
    subgroups: Mapping[str, pl.Series] = field(default_factory=dict)
    outcomes: list[Measure] = field(default_factory=list)
    graded: list[Measure] = field(default_factory=list)
    """The outcomes that are also related to the score itself, by piecewise and linear regression."""
    covariates: Mapping[str, pl.Series] = field(default_factory=dict)
    piecewise_covariates: Mapping[str, pl.Series] = field(default_factory=dict)
    association_covariates: Mapping[str, pl.Series] = field(default_factory=dict)
    interactions: Mapping[str, pl.Series] = field(default_factory=dict)
    inputs: Collection[str] = ()
    """The variables that the score is computed from, where they are known."""
    seed: int = 0
    progress: Callable[[float], None] = lambda share: None

    @property
    def threshold(self) -> float:
        return self.settings.thresholds[0]

    @property
    def is_positive(self) -> pl.Series:
        return self.output.is_positive(self.score, self.threshold)

    @property
    def is_probability(self) -> bool:
        return self.output.is_probability

    def input_note(self, covariates: Iterable[str]) -> str | None:
        """Say what it means to adjust for those of the covariates that the score is computed from."""
        shared = [name for name in covariates if name in self.inputs]
        if not shared:
            return None
        return (
            f"The score's own inputs include {listed(shared)}. Adjusting compares people who are alike in that "
            "respect, so the adjusted effect is that of the rest of the score."
        )

    def priors(self, measure: Measure) -> stats.Priors:
        return stats.Priors.parse(self.settings.priors | measure.priors)


@dataclass
class Ledger:
    """Collects one evaluation's results."""

    results: Results
    _metrics: list[dict[str, Any]] = field(default_factory=list)
    _effects: list[dict[str, Any]] = field(default_factory=list)
    _trials: list[dict[str, Any]] = field(default_factory=list)

    def metric(self, name: str, estimate: stats.Estimate, subgroup: str = "all", **columns: Any) -> None:
        common = {"evaluation": self.results.name, "role": self.results.role, "subgroup": subgroup, "metric": name}
        self._metrics.append(common | vars(estimate) | columns)

    def effect(self, measure: Measure, family: str, covariates: Iterable[str], **columns: Any) -> None:
        self.fitted(measure.name, family, covariates, **{"note": measure.note} | columns)

    def fitted(self, outcome: str, family: str, covariates: Iterable[str], **columns: Any) -> None:
        common = {"evaluation": self.results.name, "outcome": outcome, "family": family}
        self._effects.append(common | {"covariates": ", ".join(covariates) or None} | columns)

    def trial(self, **columns: Any) -> None:
        self._trials.append({"evaluation": self.results.name} | columns)

    def outcome(self, measure: Measure) -> OutcomeResults:
        blank = OutcomeResults(label=measure.label, domain=measure.domain, worse=measure.worse)
        return self.results.outcomes.setdefault(measure.name, blank)

    @property
    def metrics(self) -> pl.DataFrame:
        return pl.DataFrame(self._metrics, METRICS)

    @property
    def effects(self) -> pl.DataFrame:
        return pl.DataFrame(with_discoveries(self._effects), EFFECTS)

    @property
    def trials(self) -> pl.DataFrame:
        return pl.DataFrame(self._trials, TRIALS)


def in_headline(truth: pl.Series) -> pl.Series:
    """Mark the people whom the headline is about: those with a reference, or everyone where nobody has one."""
    return truth.is_not_null() | (truth.count() == 0)


def bins_for(people: int) -> int:
    """Return how many bins leave some twenty people in each."""
    return max(min(people // 20, 10), 1)


def binned_curve(bins: Iterable[stats.Bin]) -> Curve | None:
    return estimates_curve((each.score, each.outcome) for each in bins)


def estimates_curve(points: Iterable[tuple[float, stats.Estimate]]) -> Curve | None:
    """Return the points that rest on enough people."""
    kept = [(x, estimate) for x, estimate in points if estimate.lower is not None and estimate.n >= SMALLEST_COUNT]
    if not kept:
        return None
    y, lower, upper = ([getattr(estimate, part) for _, estimate in kept] for part in ("value", "lower", "upper"))
    return Curve(x=[x for x, _ in kept], y=y, lower=lower, upper=upper)
