"""Harrell's concordance of a score with the order of events, in O(n log n)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.horizons import FEWEST_CASES, Measure, unsupported_horizon
from cohortex.stats.inputs import Bools, Ints, numbers
from cohortex.stats.prognosis import area_with_interval
from cohortex.stats.timeline import DEATH, ONSET, complete_follow_up


def c_index(
    time: ArrayLike, event: ArrayLike, score: ArrayLike, horizon: float | None = None, *, death_competes: bool = True
) -> Measure:
    """Return the share of pairs in which the one who had the event first has the higher score.

    A pair counts if one had the event and the other has a later time, or the same time without it. A tie in the score
    counts a half. The standard error is the infinitesimal jackknife's, and the interval is made on the logit scale.

    Parameters
    ----------
    time, event, score : array-like
        As for `auc_by_time`. An onset between two visits is ranked by their midpoint.
    horizon : float, optional
        Count only the events up to this time. By default all count.
    death_competes : bool, default=True
        The dead never have the event, so they are later than everyone (Wolbers et al., 2009). If false, a death
        censors, which judges the hazard among the living and not the risk.
    """
    (times, events, _, scores), _ = complete_follow_up(time, event, None, numbers("score", score))
    n = len(times)
    is_case = events == ONSET
    if horizon is not None:
        reason = unsupported_horizon(times, events, horizon)
        if reason:
            return Measure.not_estimated(n, reason)
        is_case &= times <= horizon
    if is_case.sum() < FEWEST_CASES:
        return Measure.not_estimated(n, f"too few events: fewer than {FEWEST_CASES}")
    if death_competes:
        times = np.where(events == DEATH, math.inf, times)

    turn = 2 * np.unique(times, return_inverse=True)[1] + ~is_case
    rank = np.unique(scores, return_inverse=True)[1]
    later_pairs, later_lead = _against_earlier(-turn, rank, np.ones(n, dtype=bool))
    earlier_pairs, earlier_lead = _against_earlier(turn, rank, is_case)
    pairs = is_case * later_pairs + earlier_pairs
    concordant = (pairs + is_case * later_lead - earlier_lead) / 2
    if not pairs.any():
        return Measure.not_estimated(n, "nobody was followed beyond an event")

    value = float(concordant.sum() / pairs.sum())
    # Each pair is counted once for each of its two people.
    influence = (concordant - value * pairs) / (pairs.sum() / 2)
    return area_with_interval(value, float(np.linalg.norm(influence)), is_case[pairs > 0], n)


def _against_earlier(turn: Ints, rank: Ints, is_counted: Bools) -> tuple[Ints, Ints]:
    """Return how many counted people come before each person, and how many more of them rank below than above."""
    earlier = np.searchsorted(np.sort(turn[is_counted]), turn)
    below = _earlier_and_below(turn, rank, is_counted)
    above = _earlier_and_below(turn, rank.max() - rank, is_counted)
    return earlier, below - above


def _earlier_and_below(turn: Ints, rank: Ints, is_counted: Bools) -> Ints:
    """Count, for each person, the counted people with both an earlier turn and a lower rank.

    A lower rank shares some leading bits and then has a 0 for a 1. So each pass takes one bit, with people in runs
    that share the bits before it, and in turn within a run.
    """
    # Within one turn the higher rank goes first, so that people of one turn never count each other.
    order = np.lexsort((-rank, turn))
    rank, is_counted = rank[order], is_counted[order]
    found = np.zeros_like(rank)
    for bit in reversed(range(int(rank.max()).bit_length())):
        is_high = ((rank >> bit) & 1) == 1
        lows_before = np.cumulative_sum(is_counted & ~is_high, include_initial=True)[:-1]
        starts_run = np.diff(rank >> (bit + 1), prepend=-1) != 0
        found += is_high * (lows_before - np.maximum.accumulate(lows_before * starts_run))
        regrouped = np.argsort(is_high, kind="stable")
        order, rank, is_counted, found = order[regrouped], rank[regrouped], is_counted[regrouped], found[regrouped]
    counts = np.empty_like(found)
    counts[order] = found
    return counts
