"""The standardised scale on which models are fitted, and the way back from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortex.stats.inputs import Floats


@dataclass(frozen=True, eq=False)
class Units:
    """What is subtracted from, and then divides, the outcome and each covariate."""

    outcome_centre: float
    outcome_scale: float
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, outcome: Floats | None, covariates: Mapping[str, Floats]) -> Self:
        """Measure the columns. A binary or ordered outcome has no unit, and is given as None."""
        return cls(
            0.0 if outcome is None else float(outcome.mean()),
            1.0 if outcome is None else float(outcome.std(ddof=1)),
            np.array([values.mean() for values in covariates.values()]),
            np.array([_scale(values) for values in covariates.values()]),
        )

    def standard_outcome(self, outcome: Floats) -> Floats:
        """Return outcome values on the standardised scale."""
        return (outcome - self.outcome_centre) / self.outcome_scale

    def standard_covariates(self, covariates: Mapping[str, Floats], n: int) -> Floats:
        """Return the covariates, of which there may be none, as the standardised columns of a matrix."""
        return np.asarray((np.reshape(list(covariates.values()), (len(covariates), n)).T - self.centres) / self.scales)

    def own_slopes(self, slopes: Floats) -> Floats:
        """Return draws of the covariates' slopes in the units of the data."""
        return slopes * self.outcome_scale / self.scales

    def own_intercepts(self, intercepts: Floats, slopes: Floats) -> Floats:
        """Return draws of the intercepts in the units of the data, where each covariate is zero."""
        return self.outcome_centre + self.outcome_scale * intercepts - (self.own_slopes(slopes) @ self.centres)[:, None]


def _scale(values: Floats) -> float:
    two_valued = np.all((values == values.min()) | (values == values.max()))
    return float(np.ptp(values) if two_valued else values.std(ddof=1))
