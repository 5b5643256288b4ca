"""How well the score tells cases from controls, or predicts a number: overall and by subgroup."""

from dataclasses import replace

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import Analysis, Ledger, binned_curve, bins_for
from cohortex.evaluation.results import Curve
from cohortex.formatting import SMALLEST_COUNT, listed

_ROC_POINTS = 100
_FEWEST_TO_TEST = 25
_TOO_FEW = f"fewer than {SMALLEST_COUNT} cases or controls"


def discriminate(analysis: Analysis, truth: pl.Series, ledger: Ledger) -> None:
    """Judge the score against a truth, in the people who have one."""
    people = pl.DataFrame(
        {"truth": truth, "score": analysis.score, "oriented": analysis.output.oriented(analysis.score)}
    )
    known = truth.is_not_null()
    people, is_condition = people.filter(known), truth.dtype == pl.Boolean
    ledger.results.cases = int(truth.sum()) if is_condition else None
    judge = _classification if is_condition else _regression
    judge(analysis, people, ledger, "all")
    ledger.results.methods.append(_method(analysis, truth))

    for grouping, labels in analysis.subgroups.items():
        labels = labels.filter(known)
        for label in labels.drop_nulls().unique().sort():
            inside, outside = people.filter(labels == label), people.filter(labels != label)
            subgroup = f"{grouping}={label}"
            judge(analysis, inside, ledger, subgroup)
            if is_condition and _can_be_tested(inside) and _can_be_tested(outside):
                compared = stats.delong_unpaired(*inside["truth", "oriented"], *outside["truth", "oriented"])
                ledger.metric("auc_difference", compared.difference, subgroup, p=compared.test.p)


def has_both_classes(truth: pl.Series, fewest: int = SMALLEST_COUNT) -> bool:
    return min(int(truth.sum()), int((~truth).sum())) >= fewest


def _can_be_tested(people: pl.DataFrame) -> bool:
    """DeLong's variance collapses in a small sample with an AUC near 1, which would make chance look significant."""
    truth, oriented = people["truth", "oriented"]
    return has_both_classes(truth, _FEWEST_TO_TEST) and stats.auc(truth, oriented, "delong").lower is not None


def _classification(analysis: Analysis, people: pl.DataFrame, ledger: Ledger, subgroup: str) -> None:
    truth, oriented = people["truth", "oriented"]
    has_both = has_both_classes(truth)
    auc = stats.auc(truth, oriented) if has_both else stats.Estimate.not_estimated(people.height, _TOO_FEW)
    ledger.metric("auc", auc, subgroup)
    for threshold in analysis.settings.thresholds:
        figures = stats.threshold_metrics(truth, oriented, analysis.output.oriented(threshold))
        for name, estimate in (figures if has_both else _of_one_class(figures, truth)).items():
            ledger.metric(name, estimate, subgroup, threshold=threshold)
    if not has_both:
        return

    youden = stats.youden_point(truth, oriented)
    if youden.threshold is not None:
        youden = replace(youden, threshold=analysis.output.oriented(youden.threshold))
    for part in ("threshold", "index", "sensitivity", "specificity"):
        ledger.metric(
            f"youden_{part}", stats.Estimate(getattr(youden, part), None, None, youden.n, youden.reason), subgroup
        )
    if subgroup == "all":
        ledger.results.roc = _roc(truth, oriented)
    if _is_calibrated(analysis):
        _calibrate(truth, analysis.output.probability_of_case(people["score"]), ledger, subgroup)


def _of_one_class(figures: dict[str, stats.Estimate], truth: pl.Series) -> dict[str, stats.Estimate]:
    """Keep the figures that rest on one class alone, each where that class is large enough."""
    classes = {"sensitivity": ("cases", truth.sum()), "specificity": ("controls", (~truth).sum())}
    return {
        name: figures[name]
        if count >= SMALLEST_COUNT
        else stats.Estimate.not_estimated(len(truth), f"fewer than {SMALLEST_COUNT} {who}")
        for name, (who, count) in classes.items()
    }


def _is_calibrated(analysis: Analysis) -> bool:
    """A risk by a horizon is not the probability of a reference at the visit, so it is not calibrated against one."""
    return "calibration" in analysis.settings.analyses and analysis.output.kind == "probability"


def _calibrate(truth: pl.Series, probability: pl.Series, ledger: Ledger, subgroup: str) -> None:
    calibration = stats.calibration(truth, probability, bins_for(len(truth)))
    ledger.metric("calibration_intercept", calibration.intercept, subgroup)
    ledger.metric("calibration_slope", calibration.slope, subgroup)
    ledger.metric("brier", calibration.brier, subgroup)
    if subgroup != "all":
        return
    ledger.results.calibration = binned_curve(calibration.curve)
    decision = stats.decision_curve(truth, probability, np.arange(1, 20) / 20)
    benefits = {"the score": decision.net_benefit, "everyone": decision.treat_all}
    ledger.results.net_benefit = {name: Curve(x=list(decision.threshold), y=list(y)) for name, y in benefits.items()}


def _regression(analysis: Analysis, people: pl.DataFrame, ledger: Ledger, subgroup: str) -> None:
    truth, score = people["truth", "score"]
    if len(truth) < 2 * SMALLEST_COUNT:
        too_few = stats.Estimate.not_estimated(len(truth), f"fewer than {2 * SMALLEST_COUNT} people")
        ledger.metric("r2", too_few, subgroup)
        return
    figures = stats.regression_metrics(truth, score)
    if analysis.output.kind not in ("estimate", None):
        # The correlations hold on any scale, but an error has no meaning between two.
        other_scale = stats.Estimate.not_estimated(len(truth), "a score that is not in the reference's units")
        figures |= {"r2": other_scale, "mae": other_scale}
    elif subgroup == "all":
        ledger.results.agreement = binned_curve(stats.binned_means(truth, score, bins_for(len(truth))))
    for name, estimate in figures.items():
        ledger.metric(name, estimate, subgroup)


def _roc(truth: pl.Series, score: pl.Series) -> Curve:
    """Return the curve at thresholds several people apart, since its every step would be one person's result."""
    steps = min(_ROC_POINTS, len(score) // SMALLEST_COUNT)
    thresholds = np.r_[
        np.inf, np.unique(np.quantile(score, np.linspace(0, 1, steps, endpoint=False), method="lower"))[::-1]
    ]
    x, y = (
        1 - np.searchsorted(np.sort(group), thresholds) / len(group)
        for group in (score.filter(~truth), score.filter(truth))
    )
    return Curve(x=np.asarray(x).tolist(), y=np.asarray(y).tolist())


def _method(analysis: Analysis, truth: pl.Series) -> str:
    by = f" Figures were also computed by {listed(analysis.subgroups)}." if analysis.subgroups else ""
    if truth.dtype != pl.Boolean:
        return (
            "Agreement was measured by R\u00b2 (1 - SSE/SST) and the mean absolute error, with jackknife intervals."
            + by
        )
    positive = listed(map(analysis.output.positive_range, analysis.settings.thresholds))
    calibration = " Calibration was assessed by a logistic intercept and slope, the Brier score and a decision curve."
    return (
        "Discrimination was measured by the AUC with an interval on the logit scale, from DeLong's variance "
        "averaged with Hanley and McNeil's where few people overlap. AUCs were compared by DeLong's test. "
        f"Scores of {positive} were classed as positive; proportions have Wilson intervals."
        f"{calibration if _is_calibrated(analysis) else ''}{by}"
    )
