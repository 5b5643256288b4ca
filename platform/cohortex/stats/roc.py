"""ROC curves, the area under them and tests between areas (DeLong, DeLong and Clarke-Pearson, 1988)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr

from cohortex.stats.estimate import Z_95, Estimate, HypothesisTest, NotEstimableError, t_95
from cohortex.stats.inputs import Bools, Floats, binary, complete_rows, labelled_scores, numbers


@dataclass(frozen=True, eq=False)
class RocCurve:
    """The corners of a ROC curve, from (0, 0) at an infinite threshold to (1, 1). Empty when `reason` is set."""

    false_positive_rate: Floats
    sensitivity: Floats
    threshold: Floats
    n: int
    reason: str | None = None


@dataclass(frozen=True)
class YoudenPoint:
    """The threshold with the largest sensitivity + specificity - 1, which is `index`."""

    threshold: float | None
    index: float | None
    sensitivity: float | None
    specificity: float | None
    n: int
    reason: str | None = None


@dataclass(frozen=True)
class AucComparison:
    """The first AUC minus the second, and the two-sided test that they are equal."""

    difference: Estimate
    test: HypothesisTest


def auc(truth: ArrayLike, score: ArrayLike) -> Estimate:
    """Return the area under the ROC curve with DeLong's 95% interval.

    Parameters
    ----------
    truth : array-like
        1 for a case and 0 for a control.
    score : array-like
        Higher means more likely a case. The direction is never flipped to make the area exceed 0.5.

    Returns
    -------
    Estimate
        Without an interval where DeLong's variance is zero or undefined: perfect separation, a constant score, or
        a single case or control.
    """
    is_case, scores = labelled_scores(truth, score)
    try:
        area, variance = _mean_and_variance(*_placements(is_case, scores))
    except NotEstimableError as cause:
        return Estimate.not_estimated(len(scores), cause)
    if not variance > 0:
        return Estimate(area, None, None, len(scores))
    half_width = Z_95 * variance**0.5
    return Estimate(area, max(area - half_width, 0.0), min(area + half_width, 1.0), len(scores))


def roc_curve(truth: ArrayLike, score: ArrayLike) -> RocCurve:
    """Return sensitivity and false positive rate with each distinct score as the threshold.

    Parameters
    ----------
    truth, score : array-like
        As for `auc`.
    """
    is_case, scores = labelled_scores(truth, score)
    try:
        cases, controls = cases_and_controls(is_case, scores)
    except NotEstimableError as cause:
        return RocCurve(np.empty(0), np.empty(0), np.empty(0), len(scores), str(cause))
    thresholds = np.r_[np.inf, np.unique(scores)[::-1]]
    return RocCurve(share_reaching(controls, thresholds), share_reaching(cases, thresholds), thresholds, len(scores))


def youden_point(truth: ArrayLike, score: ArrayLike) -> YoudenPoint:
    """Return the threshold that maximises Youden's index, midway between two neighbouring scores.

    Of equally good thresholds the lowest, which is the most sensitive, is returned.

    Parameters
    ----------
    truth, score : array-like
        As for `auc`.
    """
    curve = roc_curve(truth, score)
    if curve.reason:
        return YoudenPoint(None, None, None, None, curve.n, curve.reason)
    index = curve.sensitivity - curve.false_positive_rate
    best = np.flatnonzero(index >= index.max() - 1e-14)[-1]  # Equal fractions can differ in the last bit.
    if best == len(index) - 1:
        return YoudenPoint(None, None, None, None, curve.n, "no threshold does better than chance")
    return YoudenPoint(
        threshold=float(curve.threshold[best : best + 2].mean()),
        index=float(index[best]),
        sensitivity=float(curve.sensitivity[best]),
        specificity=float(1 - curve.false_positive_rate[best]),
        n=curve.n,
    )


def delong_paired(truth: ArrayLike, first: ArrayLike, second: ArrayLike) -> AucComparison:
    """Compare the AUCs of two scores of the same people, by DeLong's z test.

    Parameters
    ----------
    truth : array-like
        1 for a case and 0 for a control.
    first, second : array-like
        The two scores. Only people who have both are used.
    """
    labels, *scores = complete_rows(binary("truth", truth), numbers("first", first), numbers("second", second))
    try:
        (cases_a, controls_a), (cases_b, controls_b) = (_placements(labels == 1, each) for each in scores)
        return _comparison(*_mean_and_variance(cases_a - cases_b, controls_a - controls_b), None, len(labels))
    except NotEstimableError as cause:
        return _no_comparison(len(labels), cause)


def delong_unpaired(
    first_truth: ArrayLike, first_score: ArrayLike, second_truth: ArrayLike, second_score: ArrayLike
) -> AucComparison:
    """Compare the AUCs of two separate samples. As in pROC, the statistic is referred to Welch's t.

    Parameters
    ----------
    first_truth, first_score, second_truth, second_score : array-like
        Each sample, as for `auc`.
    """
    samples = labelled_scores(first_truth, first_score), labelled_scores(second_truth, second_score)
    sizes = np.array([len(scores) for _, scores in samples])
    n = int(sizes.sum())
    try:
        areas, variances = np.transpose([_mean_and_variance(*_placements(*sample)) for sample in samples])
        _require_variance(variances.sum())
    except NotEstimableError as cause:
        return _no_comparison(n, cause)
    df = variances.sum() ** 2 / np.sum(variances**2 / (sizes - 1))
    return _comparison(float(areas[0] - areas[1]), float(variances.sum()), float(df), n)


def cases_and_controls(is_case: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """Return the scores of each, and decline a sample that lacks either."""
    if not is_case.any():
        raise NotEstimableError("there are no cases")
    if is_case.all():
        raise NotEstimableError("there are no controls")
    return scores[is_case], scores[~is_case]


def share_reaching(scores: Floats, thresholds: Floats) -> Floats:
    """Return the share of the scores at or above each threshold."""
    return (len(scores) - np.searchsorted(np.sort(scores), thresholds)) / len(scores)


def _share_below(reference: Floats, scores: Floats) -> Floats:
    ordered = np.sort(reference)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(ordered))


def _placements(is_case: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """Return each case's share of controls below it and each control's share of cases above it; a tie is half."""
    cases, controls = cases_and_controls(is_case, scores)
    return _share_below(controls, cases), 1 - _share_below(cases, controls)


def _mean_and_variance(cases: Floats, controls: Floats) -> tuple[float, float]:
    if min(len(cases), len(controls)) < 2:
        return float(cases.mean()), np.nan
    return float(cases.mean()), float(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls))


def _require_variance(variance: float) -> None:
    if np.isnan(variance):
        raise NotEstimableError("too few people: the test needs two cases and two controls")
    if variance < 1e-24:
        raise NotEstimableError("the difference has no variance: the scores rank people alike or separate perfectly")


def _comparison(difference: float, variance: float, df: float | None, n: int) -> AucComparison:
    _require_variance(variance)
    se = variance**0.5
    statistic = difference / se
    tail = ndtr(-abs(statistic)) if df is None else stdtr(df, -abs(statistic))
    half_width = se * (Z_95 if df is None else t_95(df))
    return AucComparison(
        Estimate(difference, difference - half_width, difference + half_width, n),
        HypothesisTest(statistic, float(2 * tail), df, n),
    )


def _no_comparison(n: int, cause: NotEstimableError) -> AucComparison:
    return AucComparison(Estimate.not_estimated(n, cause), HypothesisTest.not_estimated(n, cause))
