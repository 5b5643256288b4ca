"""Whether a risk by a horizon is as large as it says, and whether acting on it would do good."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.binning import Bin, score_bins
from cohortex.stats.estimate import Z_95, Estimate, NotEstimableError
from cohortex.stats.horizons import Horizon, Measure
from cohortex.stats.incidence import cumulative_incidence
from cohortex.stats.inputs import Floats, numbers
from cohortex.stats.probabilities import DecisionCurve, decision_thresholds, require_probabilities
from cohortex.stats.prognosis import scored_follow_up
from cohortex.stats.timeline import Timeline, complete_follow_up


@dataclass(frozen=True)
class RiskCalibration:
    """Predicted against observed risk by a horizon.

    Attributes
    ----------
    curve : tuple of Bin
        The mean risk and the cumulative incidence in each group of the risk. A group that too few were followed in
        has a reason.
    observed_over_expected : Measure
        The cumulative incidence over the mean risk. Below 1, risks are overstated. The interval is made on the log
        scale, and takes the mean risk as known.
    observed : Estimate
        The cumulative incidence in everyone.
    expected : float or None
        The mean risk.
    """

    curve: tuple[Bin, ...]
    observed_over_expected: Measure
    observed: Estimate
    expected: float | None


@dataclass(frozen=True, eq=False, kw_only=True)
class NetBenefit(DecisionCurve):
    """A decision curve at a horizon, with the standard error and 95% interval of `net_benefit` at each threshold."""

    se: Floats
    lower: Floats
    upper: Floats


def risk_calibration(
    time: ArrayLike, event: ArrayLike, risk: ArrayLike, horizon: float, window: ArrayLike | None = None, bins: int = 10
) -> RiskCalibration:
    """Return observed over expected, and the observed risk in each group of the predicted one.

    The arguments are as for `prediction_error`. `bins` is the most groups, of equal size. Tied risks share a group.
    """
    (times, events, windows, risks), _ = complete_follow_up(time, event, window, numbers("risk", risk))
    n = len(risks)
    try:
        Horizon(Timeline(times, events, windows), horizon)
        require_probabilities(risks)
    except NotEstimableError as cause:
        nothing = Measure.not_estimated(n, cause)
        return RiskCalibration((), nothing, nothing, None)

    order = np.argsort(risks, kind="stable")
    curve = []
    for rows in score_bins(risks[order], bins):
        group = order[rows]
        (in_group,) = cumulative_incidence(times[group], events[group], [horizon], windows[group])
        curve.append(Bin(float(risks[group].mean()), in_group))

    (observed,) = cumulative_incidence(times, events, [horizon], windows)
    expected = float(risks.mean())
    if not (expected and observed.value and observed.se):
        return RiskCalibration(tuple(curve), Measure.not_estimated(n, "no events are expected"), observed, expected)
    ratio = observed.value / expected
    reach = math.exp(Z_95 * observed.se / observed.value)
    overall = Measure(ratio, ratio / reach, ratio * reach, n, se=observed.se / expected)
    return RiskCalibration(tuple(curve), overall, observed, expected)


def net_benefit(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    horizon: float,
    window: ArrayLike | None = None,
    thresholds: ArrayLike | None = None,
) -> NetBenefit:
    """Return the net benefit of acting on a risk by a horizon. Treating someone who dies first counts as a harm.

    The arguments are as for `prediction_error`, and `thresholds` as for `decision_curve`.
    """
    cuts = decision_thresholds(thresholds)
    timeline, (risks,) = scored_follow_up(time, event, window, risk=risk)
    try:
        known = Horizon(timeline, horizon)
        require_probabilities(risks)
    except NotEstimableError as cause:
        empty = np.empty(0)
        return NetBenefit(empty, empty, empty, timeline.people, str(cause), se=empty, lower=empty, upper=empty)

    odds = cuts / (1 - cuts)
    benefit, se = np.zeros_like(cuts), np.zeros_like(cuts)
    for index in np.flatnonzero(cuts <= risks.max()):
        treated = (risks >= cuts[index]).astype(np.float64)
        gain = known.mean(treated, -odds[index] * treated)
        benefit[index], se[index] = gain.value, gain.se
    treat_all = known.case.mean() - odds * known.control.mean()
    reach = Z_95 * se
    return NetBenefit(cuts, benefit, treat_all, timeline.people, se=se, lower=benefit - reach, upper=benefit + reach)
