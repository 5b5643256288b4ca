"""The posterior of a group comparison, found on merged rows wherever an audit shows that this changes nothing."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cohortex.stats.bayes.likelihood import Likelihood
from cohortex.stats.bayes.modes import LogDensity, evaluate, find_modes, laplace_mixture
from cohortex.stats.bayes.priors import Priors
from cohortex.stats.bayes.rows import Rows
from cohortex.stats.bayes.sampler import Posterior, sample
from cohortex.stats.bayes.units import Units
from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Floats

AUDITED_DRAWS = 32
# The range allowed to the error in log density over those draws. Its SD is then about 0.025, and no posterior mean
# can be out by more SDs than that.
LARGEST_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class GroupModel:
    """A family, its priors and the standardised data."""

    likelihood: Likelihood
    priors: Priors
    units: Units
    rows: Rows

    def fit(self, draws: int, rng: np.random.Generator) -> Posterior:
        """Return draws from the posterior, or decline."""
        rows = self.rows if self.likelihood.has_sufficient_statistics else self.rows.distinct()
        exact = self._log_posterior(rows)
        starts = self.likelihood.starts(rows)
        if not self.likelihood.has_sufficient_statistics:
            for merged in rows.approximations(keep_outcome="sigma" not in self.likelihood.shapes):
                with suppress(NotEstimableError):
                    return self._fit_merged(self._log_posterior(merged), exact, starts, draws, rng)
        return sample(exact, laplace_mixture(exact, find_modes(exact, starts, len(self.rows))), draws, rng)

    def _fit_merged(
        self, rough: LogDensity, exact: LogDensity, starts: list[Floats], draws: int, rng: np.random.Generator
    ) -> Posterior:
        """Sample the density of merged rows, and keep the draws only if all the rows would have given the same."""
        modes = find_modes(rough, starts, len(self.rows))
        peaks = laplace_mixture(exact, modes)
        if not np.array_equal(peaks.centres, laplace_mixture(rough, modes).centres):
            raise NotEstimableError("merging rows changes which peaks matter")
        for _ in range(2):
            centre, root = peaks.centres[0], peaks.roots[0]
            corrected = _matched(rough, exact, centre, root)
            peaks = laplace_mixture(exact, find_modes(corrected, peaks.centres, len(self.rows)))
            if np.linalg.norm(np.linalg.solve(root, peaks.centres[0] - centre)) < 1:
                break
        posterior = sample(corrected, peaks, draws, rng)
        audited = np.vstack([posterior.points[:AUDITED_DRAWS], peaks.centres])
        if np.ptp(_error(corrected, exact, audited)) > LARGEST_ERROR:
            raise NotEstimableError("merging rows changes the posterior")
        return posterior

    def _log_posterior(self, rows: Rows) -> LogDensity:
        log_likelihood = self.likelihood.log_likelihood(rows)

        def log_posterior(points: Floats) -> Floats:
            parameters = self.likelihood.unpack(points)
            if not self.priors.standardised:
                parameters = self.likelihood.in_own_units(parameters, self.units)
            return log_likelihood(points) + parameters.log_prior(self.priors) + self.likelihood.log_jacobian(points)

        return log_posterior


def _matched(rough: LogDensity, exact: LogDensity, centre: Floats, root: Floats) -> LogDensity:
    """Return the rough density with the slope, and the curvature along each axis, that the exact one has at a peak."""
    axes = root.T
    errors = _error(rough, exact, centre + np.vstack([axes, -axes, np.zeros(len(axes))]))
    ahead, behind = errors[:-1].reshape(2, -1) - errors[-1]
    to_axes = np.linalg.inv(axes)

    def corrected(points: Floats) -> Floats:
        steps = (points - centre) @ to_axes
        # Far out the parabola would be a guess, so there it is level.
        bends = np.minimum(steps**2, 25)
        return np.asarray(rough(points) - steps @ (ahead - behind) / 2 - bends @ (ahead + behind) / 2)

    return corrected


def _error(approximate: LogDensity, exact: LogDensity, points: Floats) -> Floats:
    values = np.array([evaluate(approximate, points), evaluate(exact, points)])
    if not np.isfinite(values).all():
        raise NotEstimableError("merging rows changes the posterior")
    return np.asarray(values[0] - values[1])
