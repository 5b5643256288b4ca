"""The effect of an exposure on the time to an event, and the size of a trial that counts events."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from cohortex.stats.design import complete_with, expand
from cohortex.stats.estimate import Z_95
from cohortex.stats.inputs import Covariates, StatsInputError, binary, numbers
from cohortex.stats.least_squares import Coefficient

FEWEST_EVENTS = 5


def hazard_ratio(
    time: ArrayLike, event: ArrayLike, exposure: ArrayLike, covariates: Covariates | None = None
) -> Coefficient:
    """Return the hazard ratio for one unit of `exposure` from a Cox model, with Efron's handling of ties.

    `se` is that of its logarithm.
    """
    from statsmodels.duration.hazard_regression import PHReg

    (times, events, exposed), others = complete_with(
        covariates, numbers("time", time), binary("event", event), numbers("exposure", exposure)
    )
    n = len(times)
    if events.sum() < FEWEST_EVENTS:
        return Coefficient(None, None, None, n, f"fewer than {FEWEST_EVENTS} events")
    design = np.column_stack([exposed, *expand(others).values()])
    spread = design.std(axis=0)
    if not spread[0] or np.linalg.matrix_rank(
        design := (design - design.mean(axis=0)) / np.where(spread, spread, 1)
    ) < len(spread):
        return Coefficient(None, None, None, n, "the exposure is constant, or the predictors are collinear")
    try:
        with warnings.catch_warnings(action="ignore"):
            fit = PHReg(times, design, events, ties="efron").fit()
        estimate, se, is_bounded = fit.params[0] / spread[0], fit.bse[0] / spread[0], bool(fit.bse[0] < 5)
    except np.linalg.LinAlgError:
        is_bounded = False
    if not is_bounded:
        return Coefficient(
            None, None, None, n, "the events are all on one side of a predictor, so the ratio has no bound"
        )
    value, lower, upper = (math.exp(estimate + side * Z_95 * se) for side in (0, -1, 1))
    return Coefficient(value, lower, upper, n, None, float(se), float(fit.pvalues[0]))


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
