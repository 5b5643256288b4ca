"""ROC curves, and the best threshold on one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Bools, Floats, labelled_scores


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


def roc_curve(truth: ArrayLike, score: ArrayLike) -> RocCurve:
    """Return sensitivity and false positive rate with each distinct score as the threshold.

    Parameters
    ----------
    truth, score : array-like
        As for `stats.auc`.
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
        As for `stats.auc`.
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
