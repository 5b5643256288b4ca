"""The photographs against age and sex alone."""

from collections.abc import Iterator, Sequence

import polars as pl

from cohortex import FEWEST_PEOPLE, Analysis, DataTable, Evaluated, Results, Row, Section, interval, stats
from cohortex_fundus_caide import baseline
from cohortex_fundus_caide.analyses.metrics import (
    FEWEST_DESCRIBED,
    FUNDUS_METRICS,
    mean_with_interval,
    metric_row,
    stored_metrics,
)
from cohortex_fundus_caide.evaluations import CUT_OFFS

_COLUMNS = {"photograph": "Photograph", "baseline": "Age and sex", "difference": "Difference"}
"""Each metric is stored under its name and one of these, as in `auc_baseline`."""


class AddedValue(Analysis):
    """Compares the score with `age_sex_baseline` in the same people, for the target and at each cut-off."""

    name = "added_value"
    order = 35
    tables = (FUNDUS_METRICS,)

    def applies(self, people: Evaluated) -> bool:
        return people.evaluation in ("primary", *CUT_OFFS) and baseline.COLUMN in people.score_columns

    def run(self, people: Evaluated) -> Iterator[Row]:
        people = people.having("truth", baseline.COLUMN)
        compare = _compare_aucs if people.truth.dtype == pl.Boolean else _compare_errors
        for metric, estimate in compare(*people.select("truth", "score", baseline.COLUMN)).items():
            yield metric_row(metric, estimate, people)

    def section(self, results: Sequence[Results]) -> Section:
        caption = (
            "The same people, estimated from their photographs and from age and sex alone (a broken line in age, "
            "fitted to the training sample). The photograph sees much of age, so only what it gains on this baseline "
            "is new. AUCs are compared by DeLong's paired test; brackets are 95% intervals."
        )
        rows = [row for each in results for row in _table_rows(each)]
        table = DataTable("baseline", ["Cohort", "Figure", "People", *_COLUMNS.values()], rows, caption, labels=2)
        return Section("What the photograph adds", [table])


def _compare_aucs(truth: pl.Series, score: pl.Series, age_and_sex: pl.Series) -> dict[str, stats.Estimate]:
    if min(truth.sum(), (~truth).sum()) < FEWEST_PEOPLE:
        return {}
    return {
        "auc_photograph": stats.auc(truth, score),
        "auc_baseline": stats.auc(truth, age_and_sex),
        "auc_difference": stats.delong_paired(truth, score, age_and_sex).difference,
    }


def _compare_errors(truth: pl.Series, score: pl.Series, age_and_sex: pl.Series) -> dict[str, stats.Estimate]:
    if len(truth) < FEWEST_DESCRIBED:
        return {}
    of_score, of_baseline = stats.regression_metrics(truth, score), stats.regression_metrics(truth, age_and_sex)
    return {
        "r2_photograph": of_score["r2"],
        "r2_baseline": of_baseline["r2"],
        "mae_photograph": of_score["mae"],
        "mae_baseline": of_baseline["mae"],
        "mae_difference": mean_with_interval((truth - score).abs() - (truth - age_and_sex).abs()),
    }


def _table_rows(results: Results) -> Iterator[list[str]]:
    stored, points = stored_metrics(results), CUT_OFFS.get(results.scope.name)
    labels = {"r2": "R\u00b2", "mae": "Mean absolute error", "auc": f"AUC for {points} or more" if points else "AUC"}
    for metric, label in labels.items():
        rows = [stored.get(f"{metric}_{column}") for column in _COLUMNS]
        if rows[0]:
            yield [results.cohort, label, str(rows[0]["n"]), *map(interval, rows)]
