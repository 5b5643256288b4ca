"""What an evaluation stores: rows of `metrics` and `effects`, and the binned values behind its figures."""

from typing import Any

import polars as pl
from pydantic import BaseModel

from cohortex.evaluation.describe import Description
from cohortex.scoring.evaluation import Trial
from cohortex.scoring.flow import Flow
from cohortex.scoring.output import Output

_TEXT, _NUMBER, _COUNT = pl.String(), pl.Float64(), pl.Int64()

METRICS = pl.Schema(
    dict.fromkeys(("evaluation", "role", "subgroup"), _TEXT)
    | {"threshold": _NUMBER, "metric": _TEXT, "value": _NUMBER, "lower": _NUMBER, "upper": _NUMBER}
    | {"n": _COUNT, "p": _NUMBER, "reason": _TEXT}
)
EFFECTS = pl.Schema(
    dict.fromkeys(("evaluation", "outcome", "family", "term", "scale"), _TEXT)
    | dict.fromkeys(("mean", "lower", "upper", "rope_lower", "rope_upper"), _NUMBER)
    | {"evidence": _TEXT, "n": _COUNT}
    | dict.fromkeys(("sd", "pareto_k", "ess", "predictive_p", "p"), _NUMBER)
    | dict.fromkeys(("covariates", "note", "reason"), _TEXT)
    | {"discovery": pl.Boolean()}
)

TRIALS = pl.Schema(
    {"evaluation": _TEXT, "transition": _TEXT, "threshold": _NUMBER, "n": _COUNT, "events": _COUNT}
    | dict.fromkeys(("risk", "lower", "upper"), _NUMBER)
    | dict.fromkeys(("enrol", "enrol_lower", "enrol_upper", "screen"), _COUNT)
    | {"reason": _TEXT}
)
COMPARISONS = pl.Schema(
    dict.fromkeys(("cohort", "model", "other_model", "reference", "metric"), _TEXT)
    | dict.fromkeys(("value", "lower", "upper", "p"), _NUMBER)
    | {"n": _COUNT, "reason": _TEXT}
)


def headline_metric(metrics: pl.DataFrame) -> dict[str, Any] | None:
    """Return the AUC or R2 of the primary evaluation, if it has one."""
    overall = metrics.filter(pl.col("metric").is_in(["auc", "r2"]), evaluation="primary", subgroup="all")
    return next(overall.drop_nulls("value").iter_rows(named=True), None)


class Curve(BaseModel):
    """Points of a figure, with a band or error bars where `lower` and `upper` are given. None marks a masked point."""

    x: list[float]
    y: list[float | None]
    lower: list[float | None] = []
    upper: list[float | None] = []


class Histogram(BaseModel):
    edges: list[float]
    counts: dict[str, list[int]]


class Predictive(BaseModel):
    """One group's share in each level or bin of an outcome, as observed and as the model would have it."""

    labels: list[str]
    observed: list[float | None]
    lower: list[float]
    upper: list[float]


class OutcomeResults(BaseModel):
    label: str
    domain: str
    worse: str | None = None
    positives: int = 0
    boundary: str | None = None
    posterior: Curve | None = None
    predictive: dict[str, Predictive] = {}
    means: Curve | None = None
    """The outcome's mean along the score."""
    fits: dict[str, Curve] = {}
    """By piecewise model."""
    piecewise_predictive: dict[str, Predictive] = {}


class Uncertainty(BaseModel):
    by_score: Curve
    by_result: dict[str, list[float]] = {}
    """The quartiles of the SD among true and false positives and negatives."""
    accuracy: Curve | None = None


class Progression(BaseModel):
    people: int
    events: int
    median_years: float
    curves: dict[str, Curve]
    trial: Trial
    knows_deaths: bool = False
    caution: str | None = None
    """What a reader must know of how follow-up was ended."""


class Results(BaseModel):
    """What a report draws for one evaluation, beside its rows of `metrics` and `effects`."""

    name: str
    label: str
    role: str
    thresholds: list[float]
    flow: Flow
    output: Output = Output()
    sample: str | None = None
    visit: str | None = None
    positives: int = 0
    judged: int = 0
    """The people who have a reference value."""
    cases: int | None = None
    description: Description | None = None
    histogram: Histogram | None = None
    roc: Curve | None = None
    calibration: Curve | None = None
    agreement: Curve | None = None
    """For a numeric reference, its mean along the score."""
    net_benefit: dict[str, Curve] = {}
    uncertainty: Uncertainty | None = None
    outcomes: dict[str, OutcomeResults] = {}
    progression: dict[str, Progression] = {}
    methods: list[str] = []
    notes: list[str] = []
    cautions: list[str] = []
    """What must be said wherever the headline is."""
    flags: dict[str, int] = {}
    """How many of the people included have each flag on their score."""
