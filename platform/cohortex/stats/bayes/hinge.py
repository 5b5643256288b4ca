"""The posterior of a Gaussian regression on a score whose slope may change at a breakpoint."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import block_diag
from scipy.special import ndtr, softmax

from cohortex.stats.bayes.likelihood import Parameters
from cohortex.stats.bayes.modes import Mode, find_modes, laplace_mixture
from cohortex.stats.bayes.predictive import STRATA
from cohortex.stats.bayes.priors import Priors
from cohortex.stats.bayes.sampler import Posterior, sample
from cohortex.stats.bayes.units import Units
from cohortex.stats.inputs import Floats, Ints

GRID_CELLS = 500
# The grid's stand-in for the prior: this precision on each standardised coefficient.
RIDGE = 0.1
# Spread evenly over the grid, so that no breakpoint is out of reach if the real prior prefers it.
EVEN_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Lines:
    """Draws of a fit on the standardised scale. `slopes` holds those below and above, or a straight line's one."""

    level: Floats
    slopes: Floats
    covariates: Floats
    sigma: Floats
    breakpoint: Floats

    def __getitem__(self, draws: slice) -> "Lines":
        return Lines(*(getattr(self, each.name)[draws] for each in fields(self)))

    def astype(self, dtype: DTypeLike) -> "Lines":
        return Lines(*(getattr(self, each.name).astype(dtype) for each in fields(self)))

    @cached_property
    def _coefficients(self) -> Floats:
        below = self.slopes[:, :1]
        return np.hstack([self.level - below * self.breakpoint, below, self.covariates])

    def mean(self, score: Floats, covariates: Floats) -> Floats:
        """Return the expected outcome as draws by people. A person's draws lie together, for quick sums over them."""
        line = np.column_stack([np.ones_like(score), score, covariates]) @ self._coefficients.T
        if self.slopes.shape[1] > 1:
            beyond = score[:, None] - self.breakpoint.T
            np.maximum(beyond, 0, out=beyond)
            beyond *= self.slopes[:, 1] - self.slopes[:, 0]
            line += beyond
        return np.asarray(line.T)

    def pooled_means(self, score: Floats, covariates: Floats) -> tuple[Floats, Ints]:
        """Return the expected outcome as draws by pools of like people, and the pools' sizes."""
        average = Lines(*(getattr(self, each.name).mean(axis=0, keepdims=True) for each in fields(self)))
        order = np.argsort(average.mean(score, covariates)[0], kind="stable")
        pools = np.array_split(order, min(len(order), STRATA))
        means = [self.mean(score[pool], covariates[pool]).mean(axis=1) for pool in pools]
        return np.column_stack(means), np.array([len(pool) for pool in pools])

    def log_likelihood(self, outcome: Floats, score: Floats, covariates: Floats) -> Floats:
        """Return the log density of each outcome, as draws by people."""
        # In place, since fresh arrays of this size cost more than the arithmetic.
        values = self.mean(score, covariates)
        values -= outcome
        values *= values
        values *= -0.5 / self.sigma**2
        values -= np.log(self.sigma * math.sqrt(2 * math.pi))
        return values

    def in_own_units(self, units: Units, score_scale: float) -> Parameters:
        """Return the parameters in the units of the data, with the slopes on the score as `group`."""
        return Parameters(
            units.own_intercepts(self.level, self.covariates),
            self.slopes * units.outcome_scale / score_scale,
            units.own_slopes(self.covariates),
            {"sigma": self.sigma * units.outcome_scale},
        )


@dataclass(frozen=True, eq=False)
class HingeModel:
    """Standardised rows in order of score. The breakpoint is uniform over `span`, or fixed if that has no width."""

    outcome: Floats
    score: Floats
    covariates: Floats
    span: tuple[float, float]
    bends: bool
    priors: Priors
    units: Units
    score_scale: float

    def fit(self, draws: int, rng: np.random.Generator) -> tuple[Lines, Posterior]:
        """Return draws from the posterior, or decline."""
        space = _Space(self)
        start = np.r_[np.zeros(space.coefficients), np.log(space.sigma)]
        if space.is_free:
            # The last coordinate is standard normal by construction, and too rough for a search by gradient.
            at_median = find_modes(lambda points: space.log_posterior(np.pad(points, [(0, 0), (0, 1)])), [start], 1)
            modes = [Mode(np.r_[mode.centre, 0], block_diag(mode.root, np.eye(1))) for mode in at_median]
        else:
            modes = find_modes(space.log_posterior, [start], 1)
        posterior = sample(space.log_posterior, laplace_mixture(space.log_posterior, modes), draws, rng)
        return space.unpack(posterior.points)[0], posterior


class _Space:
    """Coordinates in which the posterior is close to independent normals, however many peaks the breakpoint has.

    A grid of conjugate fits gives the breakpoint's rough distribution. A point holds the coefficients as z-scores
    around the conjugate fit at its breakpoint, then log sigma, then the breakpoint's normal quantile in that
    distribution. The grid only shapes the coordinates: the density is exact and the breakpoint continuous.
    """

    def __init__(self, model: HingeModel) -> None:
        self._model = model
        self._n = len(model.outcome)
        self.is_free = model.span[0] < model.span[1]
        self.coefficients = 2 + model.bends + model.covariates.shape[1]
        columns = np.column_stack([np.ones(self._n), model.score, model.covariates, model.outcome])
        self._products = columns.T @ columns
        self._sums_from = _sums_from(columns)
        self._score_products_from = _sums_from(columns * model.score[:, None])

        self._edges = np.linspace(*model.span, GRID_CELLS + 1 if self.is_free else 2)
        gram = self._gram((self._edges[:-1] + self._edges[1:]) / 2)
        self.sigma = 1.0
        for _ in range(3):
            centre, factor = self._conjugate(gram)
            squares = _sum_of_squares(gram, centre)
            self.sigma = float(np.sqrt(max(squares.min(), 1e-12) / (self._n - self.coefficients)))
        log_evidence = -self._n / 2 * np.log(np.maximum(squares, 1e-12)) - _log_determinant(factor)
        self._shares = (1 - EVEN_SHARE) * softmax(log_evidence) + EVEN_SHARE / len(log_evidence)

    def log_posterior(self, points: Floats) -> Floats:
        model = self._model
        lines, log_density = self.unpack(points)
        if model.priors.standardised:
            parameters = Parameters(lines.level, lines.slopes, lines.covariates, {"sigma": lines.sigma})
        else:
            parameters = lines.in_own_units(model.units, model.score_scale)
        return log_density + parameters.log_prior(model.priors)

    def unpack(self, points: Floats) -> tuple[Lines, Floats]:
        """Return the lines at each point, and their log likelihood plus the log Jacobian of these coordinates."""
        breakpoints, log_jacobian = self._breakpoints(points[:, -1])
        gram = self._gram(breakpoints)
        centre, factor = self._conjugate(gram)
        coefficients = centre + np.linalg.solve(factor.mT, points[:, : self.coefficients, None])[..., 0]
        log_sigma = points[:, self.coefficients]
        log_likelihood = -self._n * log_sigma - _sum_of_squares(gram, coefficients) / (2 * np.exp(2 * log_sigma))
        level, slopes, covariates = np.split(coefficients, [1, 2 + self._model.bends], axis=1)
        lines = Lines(level, slopes, covariates, np.exp(log_sigma)[:, None], np.full(level.shape, breakpoints[:, None]))
        return lines, log_likelihood + log_jacobian + log_sigma - _log_determinant(factor)

    def _breakpoints(self, quantiles: Floats) -> tuple[Floats, Floats]:
        if not self.is_free:
            return self._edges[:1], np.zeros(1)
        cumulative = np.cumulative_sum(self._shares, include_initial=True)
        cell = np.searchsorted(cumulative[1:-1], ndtr(quantiles))
        return np.interp(ndtr(quantiles), cumulative, self._edges), -(quantiles**2) / 2 - np.log(self._shares[cell])

    def _gram(self, breakpoints: Floats) -> Floats:
        """Return the cross products of the design and the outcome at each breakpoint, without a pass over the rows."""
        size = len(self._products)
        first = np.searchsorted(self._model.score, breakpoints)
        with_hinge = self._score_products_from[first] - breakpoints[:, None] * self._sums_from[first]
        gram = np.empty((len(breakpoints), size + 1, size + 1))
        gram[:, :size, :size] = self._products
        gram[:, size, :size] = gram[:, :size, size] = with_hinge
        gram[:, size, size] = with_hinge[:, 1] - breakpoints * with_hinge[:, 0]

        # From [1, score, covariates, outcome, hinge] to [1, below, above, covariates, outcome].
        one, score, *others, hinge = np.eye(size + 1)
        slopes = [score - hinge, hinge] if self._model.bends else [score]
        change = np.tile([one, *slopes, *others], (len(breakpoints), 1, 1))
        change[:, 1, 0] = -breakpoints
        return np.asarray(change @ gram @ change.mT)

    def _conjugate(self, gram: Floats) -> tuple[Floats, Floats]:
        """Return the ridge estimates and the Cholesky factors of their precision."""
        precision = gram[:, :-1, :-1] / self.sigma**2 + RIDGE * np.eye(self.coefficients)
        centre = np.linalg.solve(precision, gram[:, :-1, -1:] / self.sigma**2)[..., 0]
        return np.asarray(centre), np.asarray(np.linalg.cholesky(precision))


def _sums_from(columns: Floats) -> Floats:
    """Return the sums from each row to the end, then a row of zeros."""
    return np.asarray(np.cumulative_sum(columns[::-1], axis=0, include_initial=True)[::-1])


def _sum_of_squares(gram: Floats, coefficients: Floats) -> Floats:
    weights = np.pad(coefficients, [(0, 0), (0, 1)], constant_values=-1)
    return np.asarray(np.vecdot(weights, np.matvec(gram, weights)))


def _log_determinant(factor: Floats) -> Floats:
    return np.asarray(np.log(np.linalg.diagonal(factor)).sum(axis=1))
