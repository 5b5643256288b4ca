"""The two ways in which a cohort says when something happened: a date, or the time since a person's first visit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.visits.years import DAYS_A_YEAR


@dataclass(frozen=True)
class Clock:
    column: str
    in_days: Callable[[pl.Expr], pl.Expr]
    """Turns the difference of two times into whole days."""
    as_name: Callable[[pl.Expr], pl.Expr]
    """Turns a time into the name of a visit that has no other."""

    @property
    def time(self) -> pl.Expr:
        return pl.col(self.column)

    @property
    def name(self) -> pl.Expr:
        return self.as_name(self.time)


def _years_in_days(years: pl.Expr) -> pl.Expr:
    return (years * DAYS_A_YEAR).round().cast(pl.Int64)


CALENDAR = Clock("date", lambda span: span.dt.total_days(), lambda date: date.cast(pl.String))
# A copy of `follow_up_years`, which stays with a scan or form while the variable itself goes to the visit.
FOLLOW_UP = Clock("follow-up time", _years_in_days, lambda years: pl.format("day-{}", _years_in_days(years)))

CLOCKS = (CALENDAR, FOLLOW_UP)
"""In order of preference."""
TIMES = tuple(clock.column for clock in CLOCKS)


def tells_visits_by_follow_up(frames: Sequence[pl.DataFrame]) -> bool:
    """Tell whether anyone has several values of `follow_up_years`. One a person is no more than a variable."""
    times = [frame.select("participant_id", "follow_up_years") for frame in frames if "follow_up_years" in frame]
    return bool(times) and pl.concat(times).drop_nulls().unique()["participant_id"].is_duplicated().any()
