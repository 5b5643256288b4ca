"""Turn an adapter's records into events: the rows that are visits, and the forms and scans that join them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.harmonise.clocks import FOLLOW_UP, TIMES, tells_visits_by_follow_up
from cohortex.harmonise.frames import (
    COMMON,
    EVIDENCE,
    OWN_DATE,
    any_of,
    is_record_of,
    stacked,
    variables_of,
    with_nulls,
)
from cohortex.harmonise.matching import PERSON, VISIT, in_one_spelling, match_visits
from cohortex.harmonise.person_rows import DESCRIBES_PERSON, person_rows
from cohortex.tables.findings import findings, gathered
from cohortex.tables.records import Records


@dataclass(frozen=True)
class Events:
    frames: list[pl.DataFrame]
    """Each part's rows, every one with its `visit_id`."""
    visits: pl.DataFrame
    """Each visit, with its times."""
    person_rows: pl.DataFrame
    """The rows that only describe a person, with any `site` that they name."""
    findings: pl.DataFrame


def matched_events(parts: Sequence[Records], dictionary: Dictionary, window_days: int) -> Events:
    """Give every row that belongs to a visit its visit."""
    is_timed = tells_visits_by_follow_up([part.frame for part in parts])
    frames = [_events(part, dictionary, is_timed) for part in parts]
    marks = person_rows(frames, [_is_measured(frame, dictionary) for frame in frames])
    marked = list(zip(frames, marks, strict=True))
    of_people = stacked([frame.select(PERSON, "^site$").filter(mark) for frame, mark in marked])

    frames, visits = _matched([frame.filter(~mark) for frame, mark in marked], window_days)
    detail = "with several visits, a row needs a visit_id, a date or follow_up_years"
    unplaced = [findings(frame.filter(pl.col("visit_id").is_null()), "no visit", detail=detail) for frame in frames]
    return Events([frame.drop_nulls("visit_id") for frame in frames], visits, of_people, gathered(unplaced))


def _events(part: Records, dictionary: Dictionary, is_timed: bool) -> pl.DataFrame:
    """Return the rows that may belong to a visit. The person's own variables give way to one flag."""
    of_person = variables_of("participants", part.frame, dictionary)
    frame = part.frame.with_columns(any_of(of_person).alias(DESCRIBES_PERSON)).drop(of_person)
    if is_timed and "follow_up_years" in frame.columns:
        frame = frame.with_columns(pl.col("follow_up_years").alias(FOLLOW_UP.column))
    has_key = any(name in frame.columns for name in ("visit_id", *TIMES))
    if not part.are_visits:
        frame = frame.filter(any_of([name for name in frame.columns if name not in (*COMMON, DESCRIBES_PERSON)]))
    frame = stacked([frame]).with_columns(priority=pl.lit(part.priority, pl.Int64), distance=pl.lit(0, pl.Int64))
    frame = with_nulls(frame, "scan_id")
    if part.are_visits and not has_key and "age" in frame.columns:
        # With no other key, scans made at different ages are different visits.
        frame = frame.with_columns(visit_id=pl.when(pl.col("age").n_unique().over(PERSON) > 1).then("scan_id"))
    return frame.with_columns(
        is_visit=pl.lit(part.are_visits and has_key),
        date=pl.coalesce("date", *(name for name in OWN_DATE.values() if name in frame.columns)),
    )


def _is_measured(frame: pl.DataFrame, dictionary: Dictionary) -> pl.Expr:
    """Tell whether a row has something that belongs to one occasion, which a site alone does not."""
    of_visit = [name for name in variables_of("visits", frame, dictionary) if name != "site"]
    return pl.any_horizontal(any_of([*TIMES, *of_visit]), *(is_record_of(table, frame) for table in EVIDENCE))


def _matched(frames: list[pl.DataFrame], window_days: int) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    frames = in_one_spelling(frames)
    events = pl.concat(frame.select(*VISIT, *TIMES, "is_visit", "priority", "scan_id") for frame in frames)
    # The parts of one scan go together, even where only one of them says when it was made.
    when = pl.col("visit_id", *TIMES)
    lent = pl.when(pl.col("scan_id").is_not_null()).then(when.first(ignore_nulls=True).over(PERSON, "scan_id"))
    keyless = pl.all_horizontal(when.is_null()) & ~pl.col("is_visit")
    events = events.with_columns(pl.when(keyless).then(lent).otherwise(when).name.keep())
    visit_ids, visits = match_visits(events, window_days)
    matched, start = [], 0
    for frame in frames:
        frame = frame.with_columns(visit_ids.slice(start, frame.height))
        start += frame.height
        # What a visit's own row holds was measured at the visit, so its parts in other files need no time to fit.
        own_time = pl.when(~pl.col("is_visit")).then(FOLLOW_UP.time)
        matched.append(frame.with_columns(own_time))
    return matched, visits
