"""The restricted likelihood of a random intercept and slope, from each person's two-by-two sums.

For one person, Z holds a 1 and the time of each visit, and W the terms and the outcome. Their visits have the
covariance V = I + Z G Z', in units of the residual variance. All that the likelihood needs follows from A = Z'Z and
B = Z'W, because Z' V^-1 = (I + A G)^-1 Z'. So a step of the search never returns to the visits.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Floats, Ints

_LOWER = np.tril_indices(2)
# Gradients are of the criterion for one person. The search aims for the first, and is accepted below the second.
_AIM, _ACCEPTED = 1e-8, 1e-5
# Where visits have no noise, the likelihood rises for ever, though its gradient fades as it would at a maximum.
_MOST_RESIDUAL_SDS = 1e4


@dataclass(frozen=True, eq=False)
class RemlFit:
    """The fixed effects with their covariance, that of the random intercept and slope, and -2 log likelihood."""

    estimates: Floats
    covariance: Floats
    random_covariance: Floats
    residual_variance: float
    criterion: float


class Reml:
    """The sums of a model whose `design` has a row for each term, the intercept first.

    Each person's visits are adjacent, and begin at one of `starts`.
    """

    def __init__(self, outcome: Floats, design: Floats, years: Floats, starts: Ints) -> None:
        self._people, self._df = len(starts), len(outcome) - len(design)
        # Centring keeps the sums of squares precise, and standard time makes the search alike in any unit.
        columns = np.vstack([design, outcome])
        self._means = np.append(0, columns[1:].mean(axis=1))
        columns -= self._means[:, None]
        time = (years - years.mean()) / years.std()
        self._to_years = np.array([[1, -years.mean() / years.std()], [0, 1 / years.std()]])

        visits, times, squares = (np.add.reduceat(time**power, starts) for power in range(3))
        self._a = np.array([[visits, times], [times, squares]])
        self._b = np.array([np.add.reduceat(each, starts, axis=1) for each in (columns, columns * time)])
        self._squares = columns @ columns.T

    def fit(self) -> RemlFit:
        """Search over the Cholesky factor of G. It has no bounds, so a singular fit is an ordinary minimum."""
        try:
            with np.errstate(all="ignore"):
                start = np.array([1, 0, 0.5])
                found = minimize(self._objective, start, jac=True, method="BFGS", tol=_AIM, callback=_stop_a_runaway)
            has_converged = np.abs(found.jac).max() < _ACCEPTED and np.abs(found.x).max() < _MOST_RESIDUAL_SDS
        except np.linalg.LinAlgError:
            has_converged = False
        if not has_converged:
            raise NotEstimableError("the mixed model did not converge, as when each person's visits lie on a line")
        return self._at(_factor(found.x))[0]

    def _objective(self, entries: Floats) -> tuple[float, Floats]:
        factor = _factor(entries)
        fit, gradient = self._at(factor)
        return fit.criterion / self._people, (2 * gradient @ factor)[_LOWER] / self._people

    def _at(self, factor: Floats) -> tuple[RemlFit, Floats]:
        """Return the best fit for one G, and the gradient of its criterion in G."""
        g = factor @ factor.T
        (p, q), (r, s) = g.T @ self._a + np.eye(2)[:, :, None]
        determinant = p * s - q * r
        inverse = np.array([[s, -q], [-r, p]]) / determinant
        c = np.einsum("ijn,jkn->ikn", inverse, self._b)
        pairs = [(i, j) for i in range(2) for j in range(2)]
        squares = self._squares - sum(g[i, j] * (self._b[i] @ c[j].T) for i, j in pairs)

        root = np.linalg.cholesky(squares)
        unscaled = np.linalg.inv(squares[:-1, :-1])
        estimates = unscaled @ squares[:-1, -1]
        variance = root[-1, -1] ** 2 / self._df
        log_determinants = np.log(determinant).sum() + 2 * np.log(np.diag(root)[:-1]).sum()
        criterion = log_determinants + self._df * (1 + math.log(2 * math.pi * variance))

        residual = np.append(-estimates, 1)
        explained = np.outer(residual, residual) / variance
        explained[:-1, :-1] += unscaled
        gradient = np.einsum("ijn,jkn->ik", inverse, self._a)
        for i, j in pairs:
            gradient[i, j] -= np.sum(explained * (c[i] @ c[j].T))

        uncentre = np.eye(len(estimates))
        uncentre[0] -= self._means[:-1]
        estimates = uncentre @ estimates
        estimates[0] += self._means[-1]
        covariance = variance * uncentre @ unscaled @ uncentre.T
        random_covariance = variance * self._to_years @ g @ self._to_years.T
        return RemlFit(estimates, covariance, random_covariance, float(variance), float(criterion)), gradient


def _stop_a_runaway(intermediate_result: OptimizeResult) -> None:
    if np.abs(intermediate_result.x).max() >= _MOST_RESIDUAL_SDS:
        raise StopIteration


def _factor(entries: Floats) -> Floats:
    factor = np.zeros((2, 2))
    factor[_LOWER] = entries
    return factor
