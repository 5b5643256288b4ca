"""The covariance of least-squares coefficients when people's residuals differ in spread (MacKinnon and White, 1985)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from cohortex.stats.inputs import Floats

# A row with a leverage this close to 1 is fitted exactly, as is the only person from a site.
EXACT_FIT = 1e-9


@dataclass(frozen=True, eq=False)
class Sandwich:
    """A least-squares fit of `outcome` on the columns of `design`, with its ordinary and its HC3 covariance."""

    design: Floats
    outcome: Floats

    @cached_property
    def influence(self) -> Floats:
        """The weight of each row's outcome in each coefficient, as coefficients by rows."""
        # The pseudo-inverse, by way of the small triangle, so that no SVD of all the rows is needed.
        inverse = np.linalg.pinv(np.linalg.qr(self.design, mode="r"))
        return np.asarray(inverse @ (inverse.T @ self.design.T))

    @cached_property
    def coefficients(self) -> Floats:
        return self.influence @ self.outcome

    @cached_property
    def residuals(self) -> Floats:
        return self.outcome - self.design @ self.coefficients

    @cached_property
    def ordinary(self) -> Floats:
        """The covariance if everyone has the same residual variance."""
        return self.variance * (self.influence @ self.influence.T)

    @cached_property
    def hc3(self) -> Floats:
        """The covariance if each row has its own. A row that is fitted exactly shows none, and gets the common one."""
        unexplained = 1 - np.vecdot(self.design, self.influence.T)
        own = (self.residuals / np.maximum(unexplained, EXACT_FIT)) ** 2
        variances = np.where(unexplained > EXACT_FIT, own, self.variance)
        return np.asarray((self.influence * variances) @ self.influence.T)

    def widening(self, contrasts: Floats) -> Floats:
        """Return the HC3 standard error over the ordinary one, for each row of weights on the coefficients."""
        robust, ordinary = (np.vecdot(contrasts @ each, contrasts) for each in (self.hc3, self.ordinary))
        return np.asarray(np.sqrt(np.maximum(robust / ordinary, 0)))

    def wald(self, contrasts: Floats, covariance: Floats) -> tuple[float, float]:
        """Return F and its p value. For one contrast, that is the two-sided p value of t."""
        values = contrasts @ self.coefficients
        statistic = float(values @ np.linalg.solve(contrasts @ covariance @ contrasts.T, values)) / len(contrasts)
        return statistic, float(fdtrc(len(contrasts), self.degrees_of_freedom, statistic))

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.outcome) - len(self.coefficients)

    @property
    def variance(self) -> float:
        return float(self.residuals @ self.residuals) / self.degrees_of_freedom
