"""Whether a score can be read as a probability, and whether acting on it would do good."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from cohortex.stats.accuracy import positive_mean
from cohortex.stats.binning import Bin, score_bins
from cohortex.stats.design import require_variation
from cohortex.stats.estimate import Z_95, Estimate, NotEstimableError, proportion, require_sample
from cohortex.stats.inputs import Bools, Floats, StatsInputError, labelled_scores, numbers
from cohortex.stats.logistic import fit_logistic
from cohortex.stats.roc import cases_and_controls, share_reaching

# Where scores of exactly 0 and 1, which have no logit, are put.
NEAR_CERTAIN = 1e-6


@dataclass(frozen=True)
class Calibration:
    """Predicted against observed risk.

    Attributes
    ----------
    curve : tuple of Bin
        The share of cases in each bin of the score, with Wilson's interval.
    intercept : Estimate
        Calibration in the large, on the logit scale with the slope held at 1. Below 0, risks are overstated.
    slope : Estimate
        Below 1, the predictions are too extreme.
    brier : Estimate
        The mean squared error of the probabilities.
    """

    curve: tuple[Bin, ...]
    intercept: Estimate
    slope: Estimate
    brier: Estimate


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit a person of treating the score-positive, or everyone, at each threshold. Treating nobody gives 0."""

    threshold: Floats
    net_benefit: Floats
    treat_all: Floats
    n: int
    reason: str | None = None


def calibration(truth: ArrayLike, score: ArrayLike, bins: int = 10) -> Calibration:
    """Return the calibration curve, intercept and slope, and the Brier score.

    Parameters
    ----------
    truth : array-like
        1 for a case and 0 for a control.
    score : array-like
        The predicted probability of being a case. With any score outside 0 to 1, nothing is estimated.
    bins : int, default=10
        The most bins in the curve. Tied scores share a bin, and no bin has fewer than five people.
    """
    is_case, scores = labelled_scores(truth, score)
    n = len(scores)
    try:
        require_probabilities(scores)
    except NotEstimableError as cause:
        nothing = Estimate.not_estimated(n, cause)
        return Calibration((), nothing, nothing, nothing)
    order = np.argsort(scores, kind="stable")
    is_case, scores = is_case[order], scores[order]
    curve = tuple(_bin(is_case[rows], scores[rows]) for rows in score_bins(scores, bins))
    brier, *ends = positive_mean((scores - is_case) ** 2).tolist()
    lower, upper = (ends[0], min(ends[1], 1.0)) if np.isfinite(ends).all() else (None, None)
    intercept, slope = (_wald(fit, is_case, _logits(scores)) for fit in (_intercept, _slope))
    return Calibration(curve, intercept, slope, Estimate(brier, lower, upper, n))


def decision_curve(truth: ArrayLike, score: ArrayLike, thresholds: ArrayLike | None = None) -> DecisionCurve:
    """Return the net benefit of acting on the score (Vickers and Elkin, 2006).

    Parameters
    ----------
    truth, score : array-like
        As for `calibration`.
    thresholds : array-like, optional
        Risks, from 0 and below 1, at or above which one would act. By default 0.01 to 0.99.
    """
    risks = decision_thresholds(thresholds)
    is_case, scores = labelled_scores(truth, score)
    try:
        require_probabilities(scores)
        cases, controls = cases_and_controls(is_case, scores)
    except NotEstimableError as cause:
        return DecisionCurve(np.empty(0), np.empty(0), np.empty(0), len(scores), str(cause))
    prevalence = len(cases) / len(scores)
    harm = (1 - prevalence) * risks / (1 - risks)
    benefit = prevalence * share_reaching(cases, risks) - harm * share_reaching(controls, risks)
    return DecisionCurve(risks, benefit, prevalence - harm, len(scores))


def decision_thresholds(thresholds: ArrayLike | None) -> Floats:
    """Return the risks at which a decision curve is drawn."""
    risks = np.arange(1, 100) / 100 if thresholds is None else numbers("thresholds", thresholds)
    if not ((risks >= 0) & (risks < 1)).all():
        raise StatsInputError("thresholds must be at least 0 and below 1.")
    return risks


def require_probabilities(scores: Floats) -> None:
    """Decline scores that are too few, or cannot be risks."""
    require_sample(len(scores))
    if scores.min() < 0 or scores.max() > 1:
        raise NotEstimableError("the score is not a probability: it has values outside 0 to 1")


def _bin(is_case: Bools, scores: Floats) -> Bin:
    n = len(scores)
    return Bin(float(scores.mean()), proportion(int(is_case.sum()), n, n=n, if_empty="the bin is empty"))


def _logits(scores: Floats) -> Floats:
    inner = scores[(scores > 0) & (scores < 1)]
    return logit(np.clip(scores, inner.min(initial=NEAR_CERTAIN), inner.max(initial=1 - NEAR_CERTAIN)))


def _wald(fit: Callable[[Bools, Floats], tuple[float, float]], is_case: Bools, logits: Floats) -> Estimate:
    try:
        value, se = fit(is_case, logits)
    except NotEstimableError as cause:
        return Estimate.not_estimated(len(logits), cause)
    return Estimate(value, value - Z_95 * se, value + Z_95 * se, len(logits))


def _intercept(is_case: Bools, logits: Floats) -> tuple[float, float]:
    cases, _ = cases_and_controls(is_case, logits)
    # Bracketing cannot diverge, as Newton's method does when an overconfident score is the offset.
    reach = float(np.abs(logits).max()) + 40
    shift = scipy.optimize.brentq(lambda shift: expit(logits + shift).sum() - len(cases), -reach, reach)
    return shift, float(np.sum(expit(logits + shift) * expit(-logits - shift))) ** -0.5


def _slope(is_case: Bools, logits: Floats) -> tuple[float, float]:
    cases, controls = cases_and_controls(is_case, logits)
    require_variation("score", logits)
    if cases.min() >= controls.max() or cases.max() <= controls.min():
        raise NotEstimableError("separation: the scores of cases and controls do not overlap")
    spread, case = logits.std(), is_case.astype(np.float64)
    fit = fit_logistic(np.array([np.ones(len(logits)), (logits - logits.mean()) / spread]).T, case, 1 - case)
    if not fit.has_converged:
        raise NotEstimableError("the logistic regression did not converge")
    return float(fit.coefficients[1] / spread), float(np.sqrt(np.linalg.inv(fit.information)[1, 1]) / spread)
