"""How well the score tells cases from controls, or predicts a number: overall and by subgroup."""

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import Analysis, Ledger, binned_curve, bins_for
from cohortex.evaluation.results import Curve
from cohortex.formatting import SMALLEST_COUNT, listed

_ROC_POINTS = 100
_FEWEST_TO_TEST = 25


def discriminate(analysis: Analysis, truth: pl.Series, ledger: Ledger) -> None:
    """Judge the score against a truth, in the people who have one."""
    known = truth.is_not_null()
    truth, score, results = truth.filter(known), analysis.score.filter(known), ledger.results
    results.cases = int(truth.sum()) if truth.dtype == pl.Boolean else None
    judge = _classification if truth.dtype == pl.Boolean else _regression
    if judge(analysis, truth, score, ledger, "all"):
        _curves(analysis, truth, score, ledger)
        results.methods.append(_method(analysis, truth))

    for grouping, labels in analysis.subgroups.items():
        labels = labels.filter(known)
        for label in labels.drop_nulls().unique().sort():
            inside, outside = labels.eq_missing(label), (labels != label).fill_null(False)
            subgroup = f"{grouping}={label}"
            is_judged = judge(analysis, truth.filter(inside), score.filter(inside), ledger, subgroup)
            if (
                is_judged
                and truth.dtype == pl.Boolean
                and all(_can_be_tested(truth, score, rows) for rows in (inside, outside))
            ):
                compared = stats.delong_unpaired(
                    *(column.filter(rows) for rows in (inside, outside) for column in (truth, score))
                )
                ledger.metric("auc_difference", compared.difference, subgroup, p=compared.test.p)


def _has_both_classes(truth: pl.Series, fewest: int = SMALLEST_COUNT) -> bool:
    return min(int(truth.sum()), int((~truth).sum())) >= fewest


def _can_be_tested(truth: pl.Series, score: pl.Series, rows: pl.Series) -> bool:
    """DeLong's variance collapses in a small sample with an AUC near 1, which would make chance look significant."""
    cases = truth.filter(rows)
    return _has_both_classes(cases, _FEWEST_TO_TEST) and stats.auc(cases, score.filter(rows)).lower is not None


def _classification(analysis: Analysis, truth: pl.Series, score: pl.Series, ledger: Ledger, subgroup: str) -> bool:
    if not _has_both_classes(truth):
        reason = f"fewer than {SMALLEST_COUNT} cases or controls"
        ledger.metric("auc", stats.Estimate(None, None, None, len(truth), reason), subgroup)
        return False
    ledger.metric("auc", stats.auc(truth, score), subgroup)
    for threshold in analysis.settings.thresholds:
        for name, estimate in stats.threshold_metrics(truth, score, threshold).items():
            ledger.metric(name, estimate, subgroup, threshold=threshold)
    youden = stats.youden_point(truth, score)
    for part in ("threshold", "index", "sensitivity", "specificity"):
        ledger.metric(
            f"youden_{part}", stats.Estimate(getattr(youden, part), None, None, youden.n, youden.reason), subgroup
        )
    if _is_calibrated(analysis):
        calibration = stats.calibration(truth, score, bins_for(len(truth)))
        ledger.metric("calibration_intercept", calibration.intercept, subgroup)
        ledger.metric("calibration_slope", calibration.slope, subgroup)
        ledger.metric("brier", calibration.brier, subgroup)
        if subgroup == "all":
            ledger.results.calibration = binned_curve(calibration.curve)
    return True


def _regression(analysis: Analysis, truth: pl.Series, score: pl.Series, ledger: Ledger, subgroup: str) -> bool:
    if len(truth) < 2 * SMALLEST_COUNT:
        reason = f"fewer than {2 * SMALLEST_COUNT} people"
        ledger.metric("r2", stats.Estimate(None, None, None, len(truth), reason), subgroup)
        return False
    for name, estimate in stats.regression_metrics(truth, score).items():
        ledger.metric(name, estimate, subgroup)
    return True


def _is_calibrated(analysis: Analysis) -> bool:
    return (
        "calibration" in analysis.settings.analyses
        and analysis.output.kind in ("probability", None)
        and analysis.score.is_between(0, 1).all()
    )


def _curves(analysis: Analysis, truth: pl.Series, score: pl.Series, ledger: Ledger) -> None:
    results = ledger.results
    if truth.dtype != pl.Boolean:
        results.agreement = binned_curve(stats.binned_means(truth, score, bins_for(len(truth))))
        return
    results.roc = _roc(truth, score)
    if _is_calibrated(analysis):
        decision = stats.decision_curve(truth, score, np.arange(1, 20) / 20)
        benefits = {"the score": decision.net_benefit, "everyone": decision.treat_all}
        results.net_benefit = {name: Curve(x=list(decision.threshold), y=list(y)) for name, y in benefits.items()}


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
    thresholds = listed(f"{threshold:g}" for threshold in analysis.settings.thresholds)
    calibration = " Calibration was assessed by a logistic intercept and slope, the Brier score and a decision curve."
    return (
        "Discrimination was measured by the AUC with DeLong's interval, and AUCs were compared by DeLong's test. "
        f"Scores at or above {thresholds} were classed as positive; proportions have Wilson intervals."
        f"{calibration if _is_calibrated(analysis) else ''}{by}"
    )
