"""Turn an adapter's records into events: the rows that are visits, and the forms and scans that join them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.harmonise.clocks import FOLLOW_UP, TIMES, tells_visits_by_follow_up
from cohortex.harmonise.frames import COMMON, any_of, is_record_of, stacked, variables_of, with_nulls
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

    frames, visits = _matched([frame.filter(~mark) for frame, mark in marked], dictionary.record_ids, window_days)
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
    frame = with_nulls(frame, *dictionary.record_ids)
    if part.are_visits and not has_key and "age" in frame.columns:
        # With no other key, records made at different ages are different visits.
        has_several_ages = pl.col("age").n_unique().over(PERSON) > 1
        frame = frame.with_columns(visit_id=pl.when(has_several_ages).then(pl.coalesce(dictionary.record_ids)))
    own_dates = [kind.date for kind in dictionary.kinds.values() if kind.date and kind.date in frame.columns]
    return frame.with_columns(is_visit=pl.lit(part.are_visits and has_key), date=pl.coalesce("date", *own_dates))


def _is_measured(frame: pl.DataFrame, dictionary: Dictionary) -> pl.Expr:
    """Tell whether a row has something that belongs to one occasion, which a site alone does not."""
    of_visit = [name for name in variables_of("visits", frame, dictionary) if name != "site"]
    is_record = [is_record_of(kind, frame, dictionary) for kind in dictionary.kinds.values()]
    return pl.any_horizontal(any_of([*TIMES, *of_visit]), *is_record)


def _matched(
    frames: list[pl.DataFrame], record_ids: Sequence[str], window_days: int
) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    """Return the frames with each row's `visit_id` filled in where one was found, and the visits."""
    frames = in_one_spelling(frames)
    events = pl.concat(frame.select(*VISIT, *TIMES, "is_visit", "priority", *record_ids) for frame in frames)
    # The parts of one record go together, even where only one of them says when it was made.
    when = pl.col("visit_id", *TIMES)
    is_unplaced = pl.all_horizontal(when.is_null()) & ~pl.col("is_visit")
    for record_id in record_ids:
        of_other_parts = when.first(ignore_nulls=True).over(PERSON, record_id)
        is_part = is_unplaced & pl.col(record_id).is_not_null()
        events = events.with_columns(pl.when(is_part).then(of_other_parts).otherwise(when).name.keep())
    visit_ids, visits = match_visits(events, window_days)
    matched, start = [], 0
    for frame in frames:
        frame = frame.with_columns(visit_ids.slice(start, frame.height))
        start += frame.height
        # What a visit's own row holds was measured at the visit, so its parts in other files need no time to fit.
        own_time = pl.when(~pl.col("is_visit")).then(FOLLOW_UP.time)
        matched.append(frame.with_columns(own_time))
    return matched, visits
