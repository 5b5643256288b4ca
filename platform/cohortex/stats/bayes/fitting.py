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
        if not self.likelihood.has_sufficient_statistics:
            for merged in rows.approximations(keep_outcome="sigma" not in self.likelihood.shapes):
                with suppress(NotEstimableError):
                    return self._fit_merged(merged, exact, draws, rng)
        modes = find_modes(exact, self.likelihood.starts(rows), len(self.rows))
        return sample(exact, laplace_mixture(exact, modes), draws, rng)

    def _fit_merged(self, merged: Rows, exact: LogDensity, draws: int, rng: np.random.Generator) -> Posterior:
        rough = self._log_posterior(merged)
        starts = self.likelihood.starts(merged)
        peaks = laplace_mixture(exact, find_modes(rough, starts, len(self.rows)))

        # Merging mostly tilts the log density. The tilt is measured against all the rows and taken out.
        centre, axes = peaks.centres[0], peaks.roots[0].T / 2
        ahead, behind = _error(rough, exact, centre + axes), _error(rough, exact, centre - axes)
        tilt = np.linalg.solve(axes, (ahead - behind) / 2)

        def corrected(points: Floats) -> Floats:
            return np.asarray(rough(points) - (points - centre) @ tilt)

        proposal = laplace_mixture(corrected, find_modes(corrected, peaks.centres, len(self.rows)))
        posterior = sample(corrected, proposal, draws, rng)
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


def _error(approximate: LogDensity, exact: LogDensity, points: Floats) -> Floats:
    values = np.array([evaluate(approximate, points), evaluate(exact, points)])
    if not np.isfinite(values).all():
        raise NotEstimableError("merging rows changes the posterior")
    return np.asarray(values[0] - values[1])
