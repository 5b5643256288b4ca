"""The table `fundus_metrics`, which these analyses share."""

import numpy as np
import polars as pl

from cohortex import Evaluated, Record, Results, ResultTable, StoredRow, stats

FUNDUS_METRICS = ResultTable(
    "fundus_metrics", {"metric": pl.String()}, dict.fromkeys(("value", "lower", "upper"), pl.Float64())
)
FEWEST_DESCRIBED = 10
"""A smaller sample is not described, and gives no mean."""


def metric_row(metric: str, estimate: stats.Estimate, people: Evaluated) -> Record:
    return Record(FUNDUS_METRICS, {"metric": metric, **vars(estimate)}, people=people)


def stored_metrics(results: Results) -> dict[str, StoredRow]:
    return {row["metric"]: row for row in results.rows(FUNDUS_METRICS.name)}


def mean_with_interval(values: pl.Series) -> stats.Estimate:
    (everyone,) = stats.binned_means(values, np.zeros(len(values)), bins=1)
    return everyone.outcome
