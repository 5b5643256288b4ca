"""What an evaluation stores."""

import polars as pl
from pydantic import BaseModel

from cohortex.scoring.flow import Flow

SMALLEST_COUNT = 5
"""No figure rests on fewer people, and reports mask smaller counts."""

METRICS = pl.Schema(
    {
        "evaluation": pl.String,
        "role": pl.String,
        "subgroup": pl.String,
        "threshold": pl.Float64,
        "metric": pl.String,
        "value": pl.Float64,
        "lower": pl.Float64,
        "upper": pl.Float64,
        "n": pl.Int64,
        "reason": pl.String,
    }
)


class Curve(BaseModel):
    x: list[float]
    y: list[float]


class Histogram(BaseModel):
    edges: list[float]
    counts: dict[str, list[int]]


class Results(BaseModel):
    """What a report draws for one evaluation, beside its rows of `metrics`."""

    name: str
    role: str
    reference: str | None
    threshold: float
    flow: Flow
    cases: int | None = None
    controls: int | None = None
    roc: Curve | None = None
    histogram: Histogram | None = None
    notes: list[str] = []
