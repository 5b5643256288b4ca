"""Whether a model's own uncertainty tells where it is wrong (Azevedo et al., Figure 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from cohortex.stats.binning import score_bins
from cohortex.stats.design import require_variation
from cohortex.stats.estimate import (
    SMALLEST_GROUP,
    Estimate,
    HypothesisTest,
    NotEstimableError,
    proportion,
    require_sample,
)
from cohortex.stats.inputs import Bools, Floats, StatsInputError, at_or_above, binary, complete_rows, numbers


@dataclass(frozen=True)
class Spread:
    """The uncertainties of a group of people. With fewer than five, only `n` is given."""

    n: int
    mean: float | None = None
    q25: float | None = None
    median: float | None = None
    q75: float | None = None


@dataclass(frozen=True)
class UncertaintyBin:
    """The mean score of the people in a bin, and their uncertainties."""

    score: float
    sd: Spread


@dataclass(frozen=True)
class UncertaintyByResult:
    """The uncertainties of `TP`, `FP`, `TN` and `FN`, and the Kruskal-Wallis test across them."""

    groups: dict[str, Spread]
    test: HypothesisTest


@dataclass(frozen=True)
class Retained:
    """Accuracy among the most certain `share` of people, whose uncertainty is at most `largest_sd`."""

    share: float
    largest_sd: float
    accuracy: Estimate


def uncertainty_by_score(score: ArrayLike, sd: ArrayLike, bins: int = 20) -> tuple[UncertaintyBin, ...]:
    """Return the uncertainty in bins of about equal size along the score.

    Parameters
    ----------
    score, sd : array-like
        Each person's score and its spread over the model's draws.
    bins : int, default=20
        The most bins to make. Tied scores share a bin, and no bin has fewer than five people.
    """
    scores, sds = complete_rows(numbers("score", score), numbers("sd", sd))
    return tuple(UncertaintyBin(float(scores[rows].mean()), _spread(sds[rows])) for rows in score_bins(scores, bins))


def uncertainty_by_result(
    truth: ArrayLike, score: ArrayLike, sd: ArrayLike, threshold: float = 0.5
) -> UncertaintyByResult:
    """Compare the uncertainty of true and false positives and negatives.

    Parameters
    ----------
    truth : array-like
        1 for a case and 0 for a control.
    score, sd : array-like
        Each person's score and its spread over the model's draws.
    threshold : float, default=0.5
        A score at or above it is positive.
    """
    is_case, positive, sds = _classified(truth, score, sd, threshold)
    groups = {
        "TP": sds[is_case & positive],
        "FP": sds[~is_case & positive],
        "TN": sds[~is_case & ~positive],
        "FN": sds[is_case & ~positive],
    }
    try:
        test = _kruskal_wallis([group for group in groups.values() if len(group)])
    except NotEstimableError as cause:
        test = HypothesisTest.not_estimated(len(sds), cause)
    return UncertaintyByResult({name: _spread(group) for name, group in groups.items()}, test)


def accuracy_by_certainty(
    truth: ArrayLike,
    score: ArrayLike,
    sd: ArrayLike,
    threshold: float = 0.5,
    shares: Sequence[float] = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1),
) -> tuple[Retained, ...]:
    """Return the accuracy as the least certain people are set aside, starting from the most kept.

    Parameters
    ----------
    truth, score, sd, threshold
        As for `uncertainty_by_result`.
    shares : sequence of float, default=(1.0, 0.9, ..., 0.1)
        The shares to keep. People who are equally certain stay together, so each result gives the share really
        kept. A step that repeats another, or keeps fewer than five people, is left out.
    """
    if not all(0 < share <= 1 for share in shares):
        raise StatsInputError(f"shares must be above 0 and at most 1, not {list(shares)}.")
    is_case, positive, sds = _classified(truth, score, sd, threshold)
    if not len(sds):
        return ()
    steps = []
    for limit in np.unique(np.sort(sds)[[ceil(round(share * len(sds), 9)) - 1 for share in shares]])[::-1]:
        correct = (is_case == positive)[sds <= limit]
        if len(correct) >= SMALLEST_GROUP:
            accuracy = proportion(int(correct.sum()), len(correct), n=len(correct), if_empty="nobody is kept")
            steps.append(Retained(len(correct) / len(sds), float(limit), accuracy))
    return tuple(steps)


def _classified(truth: ArrayLike, score: ArrayLike, sd: ArrayLike, threshold: float) -> tuple[Bools, Bools, Floats]:
    labels, scores, sds = complete_rows(binary("truth", truth), numbers("score", score), numbers("sd", sd))
    return labels == 1, at_or_above(scores, threshold), sds


def _spread(sds: Floats) -> Spread:
    if len(sds) < SMALLEST_GROUP:
        return Spread(len(sds))
    return Spread(len(sds), float(sds.mean()), *np.quantile(sds, [0.25, 0.5, 0.75]).tolist())


def _kruskal_wallis(groups: list[Floats]) -> HypothesisTest:
    n = sum(map(len, groups))
    require_sample(n)
    require_variation("uncertainty", np.concatenate(groups))
    if len(groups) < 2:
        raise NotEstimableError("everyone falls in one cell of the confusion matrix")
    ranks = pl.Series(np.concatenate(groups)).rank().to_numpy()
    by_group = np.split(ranks - ranks.mean(), np.cumsum([len(group) for group in groups[:-1]]))
    # The ranks' own variance allows for ties.
    statistic = float(sum(each.sum() ** 2 / len(each) for each in by_group) / ranks.var(ddof=1))
    return HypothesisTest(statistic, float(chdtrc(len(groups) - 1, statistic)), len(groups) - 1, n)
