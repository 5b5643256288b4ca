"""The report sections that only a score from photographs has."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import cohortex
from cohortex import COLOURS, DataTable, Evidence, Picture, Section, Variable, count_and_share, interval, masked, stats
from cohortex_fundus_caide import baseline
from cohortex_fundus_caide.evaluations import CUT_OFFS

_TABLE_1 = (
    Variable("age", "Age", unit="years"),
    Variable("sex", "Sex", kind="category", categories=("male", "female")),
    Variable("education_years", "Education", unit="years"),
    Variable("systolic_mmhg", "Systolic pressure", unit="mmHg"),
    Variable("cholesterol_mmol_l", "Total cholesterol", unit="mmol/L"),
    Variable("bmi", "Body mass index", unit="kg/m\u00b2"),
    Variable("physically_inactive", "Physically inactive", kind="boolean"),
)
_SCORES = (Variable("actual", "Actual value of the target"), Variable("score", "Estimate from the photographs"))
_FEWEST = 10
_NOT_ESTIMATED = interval(None)


def sections(evidence: Evidence, record: Mapping[str, Any]) -> list[Section]:
    names = [variable.name for variable in _TABLE_1]
    everyone = {cohort: evidence.people(cohort, "primary", names) for cohort in evidence.cohorts}
    cohorts = {cohort: people for cohort, people in everyone.items() if people.height >= _FEWEST}
    described = (
        [_validation_sets(evidence, cohorts), _added_value(evidence, cohorts), _eyes(cohorts)] if cohorts else []
    )
    return [*described, _training(record)]


def _validation_sets(evidence: Evidence, cohorts: Mapping[str, pl.DataFrame]) -> Section:
    actual = pl.col("truth").cast(pl.Float64)
    groups = {
        f"{cohort} ({'internal' if cohort == evidence.trained_on else 'external'})": people.with_columns(actual=actual)
        for cohort, people in cohorts.items()
    }
    return Section("The validation sets", [cohortex.describe_groups("validation_sets", groups, _TABLE_1 + _SCORES)])


def _added_value(evidence: Evidence, cohorts: Mapping[str, pl.DataFrame]) -> Section:
    rows = []
    for cohort, people in cohorts.items():
        if baseline.COLUMN not in people.columns:
            continue
        for evaluation in ("primary", *CUT_OFFS):
            if evaluation == "primary" or evidence.metric(cohort, "auc", evaluation):
                judged = evidence.people(cohort, evaluation, ()).drop_nulls(["truth", baseline.COLUMN])
                rows += [[cohort, *row] for row in _against_baseline(judged, CUT_OFFS.get(evaluation))]
    caption = (
        "The same people, estimated from their photographs and from age and sex alone (a broken line in age, fitted "
        "to the training sample). The photograph sees much of age, so only what it gains on this baseline is new. "
        "AUCs are compared by DeLong's paired test; brackets are 95% intervals."
    )
    columns = ["Cohort", "Figure", "People", "Photograph", "Age and sex", "Difference"]
    return Section(
        "What the photograph adds", [DataTable("baseline", columns, rows, caption, labels=2)] if rows else []
    )


def _against_baseline(people: pl.DataFrame, points: int | None) -> list[list[str]]:
    truth, rivals, count = people["truth"], (people["score"], people[baseline.COLUMN]), masked(people.height)
    if truth.dtype == pl.Boolean:
        if min(int(truth.sum()), int((~truth).sum())) < _FEWEST / 2:
            return []
        figures = [*(stats.auc(truth, rival) for rival in rivals), stats.delong_paired(truth, *rivals).difference]
        return [[f"AUC for {points} or more" if points else "AUC", count, *(interval(vars(each)) for each in figures)]]
    if people.height < _FEWEST:
        return []
    fits = [stats.regression_metrics(truth, rival) for rival in rivals]
    gain = _mean((truth - rivals[0]).abs() - (truth - rivals[1]).abs())
    return [
        ["R\u00b2", count, *(interval(vars(fit["r2"])) for fit in fits), _NOT_ESTIMATED],
        ["Mean absolute error", count, *(interval(vars(fit["mae"])) for fit in fits), gain],
    ]


def _eyes(cohorts: Mapping[str, pl.DataFrame]) -> Section:
    rows = []
    for cohort, people in cohorts.items():
        left, right = people.select("left_eye", "right_eye").drop_nulls()
        figures = [_NOT_ESTIMATED] * 3
        if len(left) >= _FEWEST:
            differences = (left - right).to_numpy()
            limits = differences.mean() + np.array([-1.96, 1.96]) * differences.std(ddof=1)
            figures = [
                _plain(intraclass_correlation(left, right)),
                _mean(left - right),
                " to ".join(map(_plain, limits)),
            ]
        rows.append([cohort, count_and_share(len(left), people.height), *figures])
    columns = ["Cohort", "Both eyes scored", "ICC", "Left minus right", "Limits of agreement"]
    caption = (
        "Each eye scored on its own. The ICC is the one-way intraclass correlation for a single eye. The mean "
        "difference has its 95% interval; the limits of agreement are Bland and Altman's."
    )
    return Section("Agreement between eyes", [DataTable("eyes", columns, rows, caption)])


def intraclass_correlation(left: pl.Series, right: pl.Series) -> float | None:
    pairs = np.c_[left, right]
    between, within = 2 * pairs.mean(axis=1).var(ddof=1), pairs.var(axis=1, ddof=1).mean()
    return float((between - within) / (between + within)) if between + within else None


def _training(record: Mapping[str, Any]) -> Section:
    used = f"The final model used {masked(record['photographs'])} photographs, those of the tuning people included."
    if "penalty" in record:
        return Section("Training", [f"{used} The ridge penalty was {record['penalty']:,.0f}."])
    figure = Figure((4.6, 2.4), layout="constrained")
    axes, epochs = figure.add_subplot(), np.arange(1, len(record["tuning"]) + 1)
    axes.plot(
        epochs, record["training"], "o--", color=COLOURS[0], markersize=3, label="training photographs, augmented"
    )
    axes.plot(epochs, record["tuning"], "s-", color=COLOURS[1], markersize=3, label="tuning people")
    axes.set(xlabel="Epoch", ylabel="Mean absolute error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    caption = f"Error in the target's units. The weights after epoch {np.argmin(record['tuning']) + 1} were kept."
    return Section("Training", [used, Picture("training", figure, caption)])


def _mean(values: pl.Series) -> str:
    """Write a mean with its 95% interval."""
    (everyone,) = stats.binned_means(values, np.zeros(len(values)), bins=1)
    return interval(vars(everyone.outcome))


def _plain(value: float | None) -> str:
    return interval({"value": value, "lower": None, "upper": None})
