"""The risk of progression over time, and its hazard ratios."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cohortex import FEWEST_PEOPLE, Curve, Effect, Evaluated, FollowUp

if TYPE_CHECKING:
    from cohortex.stats import Incidence

# No variable can have these names.
YEARS, IS_ONSET, _EVENT, _WINDOW = "follow-up: years", "follow-up: is onset", "follow-up: event", "follow-up: window"
FIGURE = "progression"
_MOST_WINDOWS_SOLVED = 2
GROUPS = {"score-negative": False, "score-positive": True}


def at_risk(people: Evaluated, follow_up: FollowUp) -> Evaluated:
    """Return the people who could progress, with their follow-up among their columns."""
    years, event, window = follow_up.rows.select("years", "event", "window")
    columns = {YEARS: years, _EVENT: event, _WINDOW: window, IS_ONSET: event == FollowUp.ONSET}
    return people.with_columns(**columns).having(YEARS)


def onset_by(years: float) -> pl.Expr:
    return pl.col(IS_ONSET) & (pl.col(YEARS) <= years)


def counted_by_risk(people: Evaluated, years: float) -> pl.Expr:
    """Return the factor by which the risk at a time counts people.

    An onset is spread over the time between two visits. Where visits keep to a timetable, the onsets that are under way
    all weigh the same, and so the risk gives their number as well as the number that are over.
    """
    start, end = (pl.col(YEARS) + side * pl.col(_WINDOW) / 2 for side in (-1, 1))
    has_begun, is_over = pl.col(IS_ONSET) & (start < years), pl.col(IS_ONSET) & (end <= years)
    under_way = people.select(IS_ONSET, YEARS, _WINDOW).filter(has_begun & ~is_over)
    if under_way.select(YEARS, _WINDOW).n_unique() > _MOST_WINDOWS_SOLVED:
        return onset_by(years)
    return pl.sum_horizontal(has_begun | is_over, onset_by(years), is_over)


def risks(people: Evaluated, at: Sequence[float]) -> "list[Incidence]":
    from cohortex import stats

    return stats.cumulative_incidence(people[YEARS], people[_EVENT], at, people[_WINDOW])


def incidence_curves(transition: str, people: Evaluated) -> Iterator[Curve]:
    """Give the cumulative incidence at each half year, in each group that has enough onsets."""
    for name, is_positive in GROUPS.items():
        group = people.where("is_positive", is_positive)
        if group[IS_ONSET].sum() < FEWEST_PEOPLE:
            continue
        longest = np.max((group[YEARS] + group[_WINDOW] / 2).to_numpy())
        half_years = np.arange(0.5, longest, 0.5).tolist()
        estimates = zip(half_years, risks(group, half_years), strict=True)
        points = {years: risk for years, risk in estimates if risk.value is not None}
        yield Curve(
            FIGURE,
            list(points),
            [risk.value for risk in points.values()],
            lower=[risk.lower for risk in points.values()],
            upper=[risk.upper for risk in points.values()],
            panel=transition,
            series=name,
            people=group,
            counts=[[counted_by_risk(group, years)] for years in points],
        )


def hazard_ratios(transition: str, people: Evaluated, covariates: Sequence[str]) -> Iterator[Effect]:
    """Give the cause-specific hazard ratios of a positive score, and of a score one SD worse."""
    from cohortex import stats

    score = people.score.to_numpy()
    exposures = {
        "score_positive": people.is_positive.to_numpy(),
        "score_sd": people.output.oriented(score) / (score.std(ddof=1) or 1),
    }
    columns = {name: people[name] for name in covariates}
    for term, exposure in exposures.items():
        ratio = stats.hazard_ratio(people[YEARS], people[IS_ONSET], exposure, columns)
        figures = {name: getattr(ratio, name) for name in ("lower", "upper", "p", "n", "reason")}
        yield Effect(
            transition,
            "cox",
            term,
            scale="hazard_ratio",
            mean=ratio.value,
            covariates=covariates,
            people=people.having(*covariates),
            **figures,
        )
