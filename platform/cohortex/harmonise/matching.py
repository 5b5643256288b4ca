"""Give each form, scan and photograph its visit."""

import polars as pl

from cohortex.harmonise.clocks import CALENDAR, CLOCKS, FOLLOW_UP, TIMES, Clock

PERSON = "participant_id"
VISIT = (PERSON, "visit_id")
ONLY_VISIT = "1"


def in_one_spelling(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Make one visit of 01 and 1, or of bl and BL, where only some files went through a spreadsheet."""
    names = pl.concat(frame["visit_id"] for frame in frames).drop_nulls().unique(maintain_order=True).to_frame()
    name = pl.col("visit_id")
    loose_name = name.str.strip_chars_start("0").str.to_lowercase()
    longest = name.get(name.str.len_chars().arg_max()).over(loose_name)
    changed = names.with_columns(kept=longest).filter(name != pl.col("kept"))
    return [frame.with_columns(name.replace(*changed)) for frame in frames] if changed.height else frames


def match_visits(events: pl.DataFrame, window_days: int) -> tuple[pl.Series, pl.DataFrame]:
    """Return each event's `visit_id`, and the visits with their times.

    Parameters
    ----------
    events : DataFrame
        `participant_id`, `visit_id`, `is_visit`, `priority` and the `TIMES`, a row for each visit, form or scan.
    window_days : int
        An event with a time but no `visit_id` joins the nearest visit within this many days, the earlier of two as
        near, and opens a visit of its own where there is none.

    Returns
    -------
    visit_ids : Series
        In the order of `events`. Null for an event with no usable time, of someone with several visits.
    visits : DataFrame
        `participant_id`, `visit_id` and the `TIMES`.
    """
    events = events.with_row_index("event").with_columns(visit_id=_name_of_own_visit())
    visits = _timed_visits(events.drop_nulls("visit_id"))
    waiting = events.filter(pl.col("visit_id").is_null()).select("event", PERSON, *TIMES)

    by_follow_up = _timed_by_follow_up(waiting, visits)
    by_date = waiting.drop_nulls("date").join(by_follow_up, on="event", how="anti")
    matched = []
    for clock, timed in ((CALENDAR, by_date), (FOLLOW_UP, by_follow_up)):
        near, visits = _match_by(clock, timed, visits, window_days)
        matched.append(near)

    untimed = waiting.join(pl.concat(matched), on="event", how="anti")
    newcomers = untimed.select(PERSON).unique().join(visits, on=PERSON, how="anti")
    visits = pl.concat([visits, newcomers.with_columns(visit_id=pl.lit(ONLY_VISIT))], how="diagonal")
    matched.append(untimed.join(visits.filter(pl.col(PERSON).is_unique()), on=PERSON).select("event", "visit_id"))
    return events.update(pl.concat(matched), on="event")["visit_id"], visits.unique(VISIT, keep="last")


def _name_of_own_visit() -> pl.Expr:
    """Return each row's `visit_id`. A visit that has none is named by its time, or else kept apart as undated."""
    nameless = pl.col("is_visit") & pl.all_horizontal(pl.col("visit_id", *TIMES).is_null())
    undated = pl.format("undated-{}", nameless.cum_sum().over(PERSON))
    made_up = pl.coalesce(*(clock.name for clock in CLOCKS), undated)
    return pl.coalesce("visit_id", pl.when("is_visit").then(made_up))


def _timed_visits(named: pl.DataFrame) -> pl.DataFrame:
    """Return each visit with its time, which is that of its own row or else of its earliest form."""
    ordered = named.sort(~pl.col("is_visit"), -pl.col("priority"), *TIMES, nulls_last=True)
    return ordered.group_by(VISIT).agg(pl.col(TIMES).first(ignore_nulls=True))


def _timed_by_follow_up(waiting: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    """Return the events for which the time in follow-up can find a visit, and a date cannot."""
    timed = waiting.drop_nulls(FOLLOW_UP.column)
    if timed.is_empty():
        return timed
    known = visits.group_by(PERSON).agg(visits=pl.len(), dated=CALENDAR.time.count(), timed=FOLLOW_UP.time.count())
    counts = timed.select(PERSON).join(known, on=PERSON, how="left", maintain_order="left").fill_null(0)
    has_timed_visits = counts["timed"] > 0
    if_undated = has_timed_visits | (counts["visits"] <= 1)
    if_dated = has_timed_visits & (counts["dated"] == 0)
    return timed.filter(if_undated.zip_with(timed["date"].is_null(), if_dated))


def _match_by(
    clock: Clock, events: pl.DataFrame, visits: pl.DataFrame, window_days: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each `event` with its `visit_id`, and the visits with any that had to be opened."""
    if events.is_empty():
        return events.select("event", visit_id=PERSON), visits
    visits = _with_sole_visits_timed(clock, visits, events, window_days)
    matched = []
    while True:
        matched.append(_nearest(clock, events, visits, window_days))
        events = events.join(matched[-1], on="event", how="anti")
        if events.is_empty():
            return pl.concat(matched), visits
        opened = events.sort(clock.column, "event").unique(PERSON, keep="first")
        visits = pl.concat([visits, opened.select(PERSON, clock.name.alias("visit_id"), *TIMES)])


def _with_sole_visits_timed(clock: Clock, visits: pl.DataFrame, events: pl.DataFrame, window_days: int) -> pl.DataFrame:
    """Give a person's only visit, if it has no time, that of their first event, provided all lie within the window."""
    spans = events.group_by(PERSON).agg(first=clock.time.min(), span=clock.time.max() - clock.time.min())
    close = spans.filter(clock.in_days(pl.col("span")) <= window_days)
    lent = pl.when(pl.col(PERSON).is_unique()).then("first")
    return visits.join(close, on=PERSON, how="left").with_columns(clock.time.fill_null(lent)).select(visits.columns)


def _nearest(clock: Clock, events: pl.DataFrame, visits: pl.DataFrame, window_days: int) -> pl.DataFrame:
    """Return the `visit_id` of each `event` that has a visit within the window."""
    pairs = events.join(visits.select(*VISIT, of_visit=clock.time).drop_nulls(), on=PERSON)
    gaps = pairs.with_columns(gap=clock.in_days(clock.time - pl.col("of_visit")).abs())
    within = gaps.filter(pl.col("gap") <= window_days)
    return within.sort("gap", "of_visit", "visit_id").unique("event", keep="first").select("event", "visit_id")


def of_their_visits(rows: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    """Return the times of each row's visit, row for row."""
    return rows.select(VISIT).join(visits.select(*VISIT, *TIMES), on=VISIT, how="left", maintain_order="left")


def gap_days(of_visit: pl.DataFrame) -> pl.Expr:
    """Return the days from each row's visit to the row, given `of_their_visits`."""
    return pl.coalesce(clock.in_days(clock.time - of_visit[clock.column]) for clock in CLOCKS)
