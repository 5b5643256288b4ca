"""The points of the figures on prognosis."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from cohortex import FEWEST_PEOPLE, Curve, Evaluated, Headcount, Priority, Row
from cohortex_analyses.followed import (
    EVENT,
    IS_ONSET,
    WINDOW,
    YEARS,
    counted_by_risk,
    incidence_curve,
    longest_years,
    onset_by,
    risks,
)
from cohortex_analyses.score_cuts import bin_count, bin_factor, equal_bin_edges, score_cuts

INCIDENCE, AUC, CALIBRATION, NET_BENEFIT = "incidence", "auc_by_time", "risk_calibration", "risk_net_benefit"
AT_RISK = "at_risk"
_SCORE_GROUPS = 3
_ROUND_STEPS = (0.25, 0.5, 1, 2, 5, 10, 20)
_MOST_TIMES, _MOST_AUCS, _MOST_COUNTS_AT_RISK = 24, 12, 8


def of(people: Evaluated) -> Iterator[Row]:
    """Give the figures that the follow-up of some people at risk supports."""
    from cohortex import stats

    if people[IS_ONSET].sum() < FEWEST_PEOPLE:
        return
    cuts = score_cuts(people)
    yield from _incidence_by_score(people, cuts)
    yield _auc_by_time(people)
    horizon = people.output.years
    if horizon and not stats.unsupported_horizon(people[YEARS], people[EVENT], horizon, people[WINDOW]):
        yield from _calibration(people, cuts, horizon)
        yield from _net_benefit(people, cuts, horizon)


def _round_times(people: Evaluated, most: int) -> list[float]:
    """Return evenly spaced round times after baseline and before the end of follow-up."""
    longest = longest_years(people)
    step = next((step for step in _ROUND_STEPS if longest / step <= most), _ROUND_STEPS[-1])
    return [float(years) for years in np.arange(step, longest, step)]


def _edges(people: Evaluated, cuts: Sequence[float], groups: int, onset: pl.Expr) -> list[float]:
    """Return the edges of groups of about equal size, from the best scores on. One with few onsets joins the next."""
    first, *inner, last = equal_bin_edges(people, cuts, groups)
    scores = people.where(onset).score
    kept, remaining = [], len(scores)
    for cut in inner:
        beyond = int(people.output.is_positive(scores, cut).sum())
        if min(remaining - beyond, beyond) >= FEWEST_PEOPLE:
            kept.append(cut)
            remaining = beyond
    return [first, *kept, last]


def _incidence_by_score(people: Evaluated, cuts: Sequence[float]) -> Iterator[Row]:
    times, counted_at = _round_times(people, _MOST_TIMES), _round_times(people, _MOST_COUNTS_AT_RISK)
    edges = _edges(people, cuts, _SCORE_GROUPS, pl.col(IS_ONSET))
    for (wider, narrower), label in zip(pairwise(edges), _labels(people, edges[1:-1]), strict=True):
        group = people.where(bin_factor(people, wider, narrower), level=1)
        yield incidence_curve(INCIDENCE, group, times, series=label)
        for years in (0, *counted_at):
            remaining = group.where(pl.col(YEARS) >= years)
            yield Headcount(AT_RISK, remaining, part=label, level=f"{years:g}", priority=Priority.CURVE)


def _labels(people: Evaluated, cuts: Sequence[float]) -> list[str]:
    """Name the groups that some cuts make, from the best scores to the worst."""
    if not cuts:
        return ["any score"]
    if people.output.worse == "higher":
        best, between = f"under {cuts[0]:g}", [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    else:
        best, between = f"over {cuts[0]:g}", [f"over {low:g}, up to {high:g}" for high, low in pairwise(cuts)]
    return [best, *between, people.output.positive_range(cuts[-1])]


def _auc_by_time(people: Evaluated) -> Curve:
    from cohortex import stats

    times = _round_times(people, _MOST_AUCS)
    aucs = stats.auc_by_time(people[YEARS], people[EVENT], people.output.oriented(people.score), times, people[WINDOW])
    points = {years: auc for years, auc in zip(times, aucs, strict=True) if auc.value is not None}
    return Curve(
        AUC,
        list(points),
        [auc.value for auc in points.values()],
        lower=[auc.lower for auc in points.values()],
        upper=[auc.upper for auc in points.values()],
        people=people,
    )


def _calibration(people: Evaluated, cuts: Sequence[float], horizon: float) -> Iterator[Curve]:
    for wider, narrower in pairwise(_edges(people, cuts, bin_count(len(people)), onset_by(horizon))):
        side = bin_factor(people, wider, narrower)
        inside = people.where(side, level=1)
        (observed,) = risks(inside, [horizon])
        yield Curve(
            CALIBRATION,
            [float(inside.score.to_numpy().mean())],
            [observed.value],
            lower=[observed.lower],
            upper=[observed.upper],
            people=people,
            counts=[[side, counted_by_risk(inside, horizon)]],
        )


def _net_benefit(people: Evaluated, cuts: Sequence[float], horizon: float) -> Iterator[Curve]:
    from cohortex import stats

    scores = people.score.to_numpy()
    thresholds = [cut for cut in cuts if 0 < cut < 1 and (scores >= cut).any()]
    if not thresholds:
        return
    found = stats.net_benefit(people[YEARS], people[EVENT], scores, horizon, people[WINDOW], thresholds)
    onsets = counted_by_risk(people, horizon)
    yield Curve(
        NET_BENEFIT,
        thresholds,
        found.net_benefit.tolist(),
        lower=found.lower.tolist(),
        upper=found.upper.tolist(),
        series="the score",
        people=people,
        counts=[[onsets, people.positive_at(threshold)] for threshold in thresholds],
    )
    by_onset = [[onsets]] * len(thresholds)
    yield Curve(NET_BENEFIT, thresholds, found.treat_all.tolist(), series="everyone", people=people, counts=by_onset)
