"""The effect of an exposure on the time to an event, and the size of a trial that counts events."""

import math

from numpy.typing import ArrayLike
from scipy.special import ndtri

from cohortex.stats.cox import fit_cox
from cohortex.stats.design import complete_with, expand, varies
from cohortex.stats.inputs import Covariates, StatsInputError, binary, numbers
from cohortex.stats.least_squares import Coefficient

FEWEST_EVENTS = 5


def hazard_ratio(
    time: ArrayLike, event: ArrayLike, exposure: ArrayLike, covariates: Covariates | None = None
) -> Coefficient:
    """Return the hazard ratio for one unit of `exposure` from a Cox model, with Efron's handling of ties.

    `se` is that of its logarithm.
    """
    (times, events, exposed), others = complete_with(
        covariates, numbers("time", time), binary("event", event), numbers("exposure", exposure)
    )
    if not varies(exposed):
        return Coefficient.not_estimated(len(times), "the exposure is constant")
    fit = fit_cox(times, events == 1, {"the exposure": exposed, **expand(others)}, FEWEST_EVENTS)
    if fit.reason:
        return Coefficient.not_estimated(fit.n, fit.reason)
    return fit.hazard_ratios["the exposure"]


def events_needed(ratio: float, power: float = 0.8, alpha: float = 0.05) -> float:
    """Return the events that a two-sided log-rank test of equal arms needs to detect a hazard ratio (Schoenfeld)."""
    if ratio <= 0 or ratio == 1 or not 0 < alpha < 1 or not alpha < power < 1:
        raise StatsInputError("The hazard ratio must be positive and not 1, and alpha and power between 0 and 1.")
    return float(4 * (ndtri(1 - alpha / 2) + ndtri(power)) ** 2 / math.log(ratio) ** 2)


def trial_size(risk: float, ratio: float, power: float = 0.8, alpha: float = 0.05) -> int:
    """Return how many to enrol in two equal arms, where `risk` of the untreated have the event during the trial."""
    if not 0 < risk <= 1:
        raise StatsInputError(f"risk must be above 0 and at most 1, not {risk}.")
    treated_risk = 1 - math.pow(1 - risk, ratio)
    return 2 * math.ceil(events_needed(ratio, power, alpha) / (risk + treated_risk))
