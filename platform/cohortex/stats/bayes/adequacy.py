"""Ways in which a continuous family can converge well and still mislead about the group effect."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortex.stats.bayes.effects import ROPE_IN_SDS
from cohortex.stats.bayes.rows import Rows
from cohortex.stats.estimate import NotEstimableError

PILED_SHARE = 0.1
DISAGREEMENT_IN_SES = 3
UNDERSTATED_BY = 1.5


@dataclass(frozen=True)
class MeanDifference:
    """The adjusted difference in means by least squares, with the usual and the sandwich (HC1) standard error."""

    value: float
    se: float
    sandwich_se: float

    @classmethod
    def of(cls, rows: Rows) -> Self:
        """Measure it on unmerged rows, in outcome SDs."""
        n, size = rows.design.shape
        projection = np.linalg.pinv(rows.design)
        coefficients = projection @ rows.outcome
        squares = (rows.outcome - rows.design @ coefficients) ** 2 * n / (n - size)
        influence = projection[1] ** 2
        return cls(
            float(coefficients[1]), float(influence.sum() * squares.mean()) ** 0.5, float(influence @ squares) ** 0.5
        )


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
    difference = MeanDifference.of(rows)
    gap = abs(effect - difference.value)
    if gap <= max(DISAGREEMENT_IN_SES * difference.se, ROPE_IN_SDS):
        return []
    if gap > max(abs(effect), abs(difference.value)) / 2:
        raise NotEstimableError("its effect is far from the difference between the groups' adjusted means")
    return [
        "The family's shape does not fit well and pulls on the effect: the groups' adjusted means differ by "
        f"{difference.value * outcome_sd:.3g}."
    ]


def spread_notes(rows: Rows) -> list[str]:
    """Warn when the one residual SD of a Gaussian model makes the interval much too narrow."""
    difference = MeanDifference.of(rows)
    if difference.sandwich_se <= UNDERSTATED_BY * difference.se:
        return []
    return [
        "The outcome's spread is unequal, which the model does not allow for: an interval that did would be about "
        f"{difference.sandwich_se / difference.se:.1f} times as wide."
    ]
