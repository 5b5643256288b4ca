"""The distribution that importance sampling draws from: a mixture of multivariate t."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from cohortex.stats.inputs import Floats

DEGREES_OF_FREEDOM = 7
EM_STEPS = 15
# A refitted mixture keeps one wide component, so that it still reaches what the last sample barely touched.
WIDE_SHARE = 0.1
WIDE_SCALE = 1.6


@dataclass(frozen=True, eq=False)
class Proposal:
    """Components with their shares, centres, and square roots of their scale matrices."""

    shares: Floats
    centres: Floats
    roots: Floats

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return points as rows."""
        steps = rng.standard_normal((size, self.centres.shape[1]))
        steps /= np.sqrt(rng.chisquare(DEGREES_OF_FREEDOM, (size, 1)) / DEGREES_OF_FREEDOM)
        parts = np.split(steps, np.cumsum(rng.multinomial(size, self.shares))[:-1])
        return np.concatenate(
            [centre + part @ root.T for centre, root, part in zip(self.centres, self.roots, parts, strict=True)]
        )

    def log_density(self, points: Floats) -> Floats:
        """Return the log density, up to a constant."""
        power = (DEGREES_OF_FREEDOM + points.shape[1]) / 2
        kernels = -power * np.log1p(self._squared_distances(points) / DEGREES_OF_FREEDOM)
        return np.asarray(logsumexp(self._log_heights() + kernels, axis=0))

    @classmethod
    def fit(cls, points: Floats, components: int) -> Self:
        """Fit a mixture to equally weighted points by EM, starting from slices across their least normal direction."""
        centre, covariance = points.mean(axis=0), np.cov(points.T)
        root = np.linalg.cholesky(covariance).astype(np.float64)
        slices = np.array_split(np.argsort(_least_normal_axis(points - centre, root), kind="stable"), components)
        membership = np.zeros((components, len(points)))
        for component, rows in enumerate(slices):
            membership[component, rows] = 1
        mixture = cls._from_membership(points, membership, covariance)
        for _ in range(EM_STEPS if components > 1 else 0):
            membership = softmax(mixture._log_heights() - mixture._squared_distances(points) / 2, axis=0)
            mixture = cls._from_membership(points, membership, covariance)
        return cls(
            np.r_[(1 - WIDE_SHARE) * mixture.shares, WIDE_SHARE],
            np.vstack([mixture.centres, centre]),
            np.concatenate([mixture.roots, [WIDE_SCALE * root]]),
        )

    @classmethod
    def _from_membership(cls, points: Floats, membership: Floats, overall: Floats) -> Self:
        membership = membership + 1e-12
        sizes = membership.sum(axis=1)
        centres = membership @ points / sizes[:, None]
        # Borrowing some points' worth of the overall covariance stops a component from collapsing onto a few.
        borrowed = 2 * points.shape[1]
        covariances = [
            (((points - centre).T * weights) @ (points - centre) + borrowed * overall) / (size + borrowed)
            for centre, weights, size in zip(centres, membership, sizes, strict=True)
        ]
        return cls(sizes / sizes.sum(), centres, np.linalg.cholesky(covariances).astype(np.float64))

    def _log_heights(self) -> Floats:
        return np.asarray(np.log(self.shares) - np.linalg.slogdet(self.roots).logabsdet)[:, None]

    def _squared_distances(self, points: Floats) -> Floats:
        whitened = (
            np.linalg.inv(root) @ (points - centre).T for centre, root in zip(self.centres, self.roots, strict=True)
        )
        return np.array([np.einsum("ij,ij->j", each, each) for each in whitened])


def _least_normal_axis(centred: Floats, root: Floats) -> Floats:
    """Return the parameter that says most about how far out a point lies, which marks a skew, funnel or bend."""
    distance = np.sum((centred @ np.linalg.inv(root).T) ** 2, axis=1)
    dependence = np.abs((distance - distance.mean()) @ centred) / centred.std(axis=0)
    return centred[:, int(dependence.argmax())]
