"""Summaries over bins of a score, for figures that show no individual."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.estimate import SMALLEST_GROUP, Estimate, t_95
from cohortex.stats.inputs import Floats, StatsInputError, complete_rows, numbers


@dataclass(frozen=True)
class Bin:
    """The mean score of the people in a bin, and the mean of their outcome."""

    score: float
    outcome: Estimate


def binned_means(outcome: ArrayLike, score: ArrayLike, bins: int = 10) -> tuple[Bin, ...]:
    """Return the mean outcome, with its t interval, in bins of about equal size along the score.

    Parameters
    ----------
    outcome, score : array-like
        Numbers.
    bins : int, default=10
        The most bins to make. Tied scores share a bin, and no bin has fewer than five people.
    """
    scores, values = complete_rows(numbers("score", score), numbers("outcome", outcome))
    return tuple(Bin(float(scores[rows].mean()), mean(values[rows])) for rows in score_bins(scores, bins))


def score_bins(ordered: Floats, bins: int) -> list[slice]:
    """Return the rows of each bin of scores that are in ascending order."""
    if bins < 1:
        raise StatsInputError(f"bins must be at least 1, not {bins}.")
    n = len(ordered)
    if n < SMALLEST_GROUP:
        return []
    ends = [0]
    for share in np.arange(1, bins) / bins:
        end = int(np.searchsorted(ordered, ordered[max(round(share * n) - 1, 0)], "right"))
        if min(end - ends[-1], n - end) >= SMALLEST_GROUP:
            ends.append(end)
    return [slice(start, end) for start, end in zip(ends, [*ends[1:], n], strict=True)]


def mean(values: Floats) -> Estimate:
    """Return the mean of two or more values with its t interval."""
    n, centre = len(values), float(values.mean())
    half_width = t_95(n - 1) * float(values.std(ddof=1)) / n**0.5
    return Estimate(centre, centre - half_width, centre + half_width, n)
