"""How far two classifications of the same people agree."""

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.estimate import SMALLEST_GROUP, TAILS, Estimate
from cohortex.stats.inputs import Floats, binary, complete_rows

_DRAWS = 20_000


def kappa(first: ArrayLike, second: ArrayLike, seed: int = 0) -> Estimate:
    """Return Cohen's kappa, with Jeffreys's 95% interval, which unlike Wald's holds where few people are positive.

    Parameters
    ----------
    first, second : array-like
        1 for positive and 0 for negative. Each must put five people on either side.
    seed : int, default=0
        Fixes the draws of the two-by-two table from which the interval is read.
    """
    one, other = complete_rows(binary("first", first), binary("second", second))
    n = len(one)
    if min(one.sum(), n - one.sum(), other.sum(), n - other.sum()) < SMALLEST_GROUP:
        return Estimate.not_estimated(n, f"fewer than {SMALLEST_GROUP} people are on one side")
    cells = np.bincount((2 * one + other).astype(int), minlength=4)
    value = float(_kappa(cells / n))
    draws = np.random.default_rng(seed).dirichlet(cells + 0.5, _DRAWS)
    lower, upper = np.quantile(_kappa(draws.T), TAILS).tolist()
    return Estimate(value, min(lower, value), max(upper, value), n)


def _kappa(shares: Floats) -> Floats:
    neither, second_only, first_only, both = shares
    first, second = both + first_only, both + second_only
    by_chance = first * second + (1 - first) * (1 - second)
    return np.asarray((neither + both - by_chance) / (1 - by_chance))
