"""Find the rows that only describe a person, such as those of REDCap's enrolment form or BIDS's participants.tsv."""

from collections.abc import Sequence

import polars as pl

from cohortex.harmonise.matching import PERSON

# With spaces, which no variable has.
DESCRIBES_PERSON = "describes the person"


def person_rows(frames: Sequence[pl.DataFrame], is_measured: Sequence[pl.Expr]) -> list[pl.Series]:
    """Mark the rows of each frame that are no visit, given the condition that a row has a time or a measurement.

    Such a row has neither, and either names no visit or names an event that serves only to describe people. Someone
    who has no other row keeps it as a visit, so that they are counted and have a reason in place of a score.
    """
    rows = [
        frame.select(PERSON, "visit_id", DESCRIBES_PERSON, measured=measured)
        for frame, measured in zip(frames, is_measured, strict=True)
    ]
    events_with_data = pl.concat(each.filter("measured")["visit_id"].unique() for each in rows)
    marks = [_marked(each, events_with_data) for each in rows]
    if not any(mark.any() for mark in marks):
        return marks
    seen = pl.concat(each[PERSON].filter(~mark) for each, mark in zip(rows, marks, strict=True))
    return [mark & each[PERSON].is_in(seen.implode()) for each, mark in zip(rows, marks, strict=True)]


def _marked(rows: pl.DataFrame, events_with_data: pl.Series) -> pl.Series:
    visit_id, describes = pl.col("visit_id"), pl.col(DESCRIBES_PERSON)
    is_empty_event = ~visit_id.is_in(events_with_data.implode())
    # A table that repeats sex on every row has no event set apart for it.
    has_event_for_people = ~(describes & ~is_empty_event).any() & (~describes).any()
    is_enrolment = is_empty_event & has_event_for_people & describes.any().over(visit_id)
    return rows.select(~pl.col("measured") & (visit_id.is_null() | is_enrolment)).to_series().fill_null(False)
