"""ColumnSpec in which a continuous family can converge well and still mislead about the group effect."""

import numpy as np

from cohortex.stats.bayes.effects import ROPE_IN_SDS
from cohortex.stats.bayes.rows import Rows
from cohortex.stats.estimate import NotEstimableError

PILED_SHARE = 0.1
DISAGREEMENT_IN_SES = 3
UNDERSTATED_BY = 1.5


def require_few_ties(family: str, rows: Rows) -> None:
    """Decline an outcome whose ties would decide the group effect in this family."""
    groups = [rows.outcome[rows.positive == group] for group in (0, 1)]
    if family == "student":
        commonest = sum(np.unique_counts(group).counts.max() for group in groups)
        if commonest >= len(rows) / 2:
            raise NotEstimableError("half the people share their group's commonest value, where the t collapses")
    if family == "skew_normal":
        # The short tail becomes a wall at the bound. Both groups must touch it, so the effect is held at zero.
        for name, bound in (("floor", rows.outcome.min()), ("ceiling", rows.outcome.max())):
            if all(np.sum(group == bound) >= max(2, PILED_SHARE * len(group)) for group in groups):
                raise NotEstimableError(f"both groups pile up at the outcome's {name}, which pins the effect to zero")


def mean_notes(rows: Rows, effect: float, outcome_sd: float) -> list[str]:
    """Warn when a standardised effect that should be the difference in means is not, and decline it when far off."""
    difference = float(rows.least_squares.coefficients[1])
    gap = abs(effect - difference)
    if gap <= max(DISAGREEMENT_IN_SES * np.sqrt(rows.least_squares.ordinary[1, 1]), ROPE_IN_SDS):
        return []
    if gap > max(abs(effect), abs(difference)) / 2:
        raise NotEstimableError("its effect is far from the difference between the groups' adjusted means")
    return [
        "The family's shape does not fit well and pulls on the effect: the groups' adjusted means differ by "
        f"{difference * outcome_sd:.3g}."
    ]


def spread_notes(rows: Rows) -> list[str]:
    """Warn when the one residual SD of a Gaussian model makes the interval much too narrow."""
    widening = np.sqrt(rows.least_squares.hc3[1, 1] / rows.least_squares.ordinary[1, 1])
    if widening <= UNDERSTATED_BY:
        return []
    return [
        "The outcome's spread is unequal, which this family does not allow for: the interval of gaussian_by_group "
        f"would be about {widening:.1f} times as wide."
    ]
