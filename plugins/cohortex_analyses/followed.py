"""The people who were followed, and their risk by a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
import polars as pl
from pydantic import Field

from cohortex import Analysis, Curve, Evaluated, FollowUp, Note, OneOrMore, Points, listed

if TYPE_CHECKING:
    from cohortex.stats import Incidence

# No variable can have these names.
YEARS, IS_ONSET, EVENT, WINDOW = "follow-up: years", "follow-up: is onset", "follow-up: event", "follow-up: window"
GLOSSARY = {
    "cumulative incidence": "The share of people who have had an event by a time, allowing for those who died first.",
    "censored": "Followed only so far, with no event by then.",
    "horizon": "The time from baseline by which an event is counted.",
}
_MOST_WINDOWS_SOLVED = 2


class AtHorizons(Analysis):
    """An analysis that judges a score by what had happened at some horizons."""

    horizons: OneOrMore[Annotated[float, Field(gt=0, allow_inf_nan=False)]] = ()
    """In years. Left out: that of a declared risk, or else up to three round ones that the follow-up supports."""

    def horizons_of(self, people: Evaluated) -> list[float]:
        """Return the horizons in order. A risk's own is always among them, and there is at least one."""
        from cohortex import stats

        own = [people.output.years] if people.output.years else []
        if self.horizons:
            return sorted({*self.horizons, *own})
        years, event, window = people.select(YEARS, EVENT, WINDOW)
        if own and not stats.unsupported_horizon(years, event, own[0], window):
            return own
        # Where none is supported, the figures at the median follow-up say why.
        median = max(np.floor(np.median(years.to_numpy())), 1.0)
        return sorted({*stats.round_horizons(years, event, window), *own}) or [float(median)]


def at_risk(people: Evaluated, follow_up: FollowUp) -> Evaluated:
    """Return the people who could progress, with their follow-up among their columns.

    They keep no grouping that rests on what happened later, within which a risk would mean nothing.
    """
    years, event, window = follow_up.rows.select("years", "event", "window")
    columns = {YEARS: years, EVENT: event, WINDOW: window, IS_ONSET: event == FollowUp.ONSET}
    groupings = {name: column for name, column in people.groupings.items() if not people.source.hindsight_in([name])}
    return replace(people.with_columns(**columns).having(YEARS), groupings=groupings)


def onset_by(years: float) -> pl.Expr:
    return pl.col(IS_ONSET) & (pl.col(YEARS) <= years)


def counted_by_risk(people: Evaluated, years: float) -> pl.Expr:
    """Return the factor by which the risk at a time counts people.

    An onset is spread over the time between two visits. Where visits keep to a timetable, the onsets that are under way
    all weigh the same, and so the risk gives their number as well as the number that are over.
    """
    start, end = (pl.col(YEARS) + side * pl.col(WINDOW) / 2 for side in (-1, 1))
    has_begun, is_over = pl.col(IS_ONSET) & (start < years), pl.col(IS_ONSET) & (end <= years)
    windows = pl.struct(YEARS, WINDOW).filter(has_begun & ~is_over).n_unique()
    if people.select(IS_ONSET, YEARS, WINDOW).select(windows).item() > _MOST_WINDOWS_SOLVED:
        return onset_by(years)
    return pl.sum_horizontal(has_begun | is_over, onset_by(years), is_over)


def risks(people: Evaluated, at: Sequence[float]) -> "list[Incidence]":
    from cohortex import stats

    return stats.cumulative_incidence(people[YEARS], people[EVENT], at, people[WINDOW])


def longest_years(people: Evaluated) -> float:
    return float(np.max((people[YEARS] + people[WINDOW] / 2).to_numpy()))


def incidence_curve(figure: str, people: Evaluated, at: Sequence[float], *, series: str, panel: str = "") -> Curve:
    """Return the cumulative incidence at those of some times to which enough people were followed."""
    points = {years: risk for years, risk in zip(at, risks(people, at), strict=True) if risk.value is not None}
    return Curve(
        figure,
        list(points),
        [risk.value for risk in points.values()],
        lower=[risk.lower for risk in points.values()],
        upper=[risk.upper for risk in points.values()],
        panel=panel,
        series=series,
        people=people,
        counts=[[counted_by_risk(people, years)] for years in points],
    )


def undated_deaths(places: Sequence[str]) -> list[Note]:
    """Return the warning for the cohorts, if any, in which no death could be dated."""
    if not places:
        return []
    where = listed(dict.fromkeys(places))
    return [
        Note(
            f"No deaths could be dated in {where}, so the dead count as censored. That overstates the risk in the old."
        )
    ]


def from_baseline(points: Points) -> Points:
    """Return a curve of incidence as it is drawn: from 0, and with no band at a risk of 0 or 1."""
    lower, upper = (np.where(np.isnan(bound), points.y, bound) for bound in (points.lower, points.upper))
    x, y, lower, upper = (np.insert(part, 0, 0) for part in (points.x, points.y, lower, upper))
    return Points(x, y, lower, upper, [])
