"""Read follow-up from a table's columns of times and events."""

import polars as pl

from cohortex.analysis.evaluated import FollowUp
from cohortex.dictionary import BUILT_IN
from cohortex.errors import SourceError
from cohortex.scoring.dementia_follow_up import onsets_at_baseline
from cohortex.wording import counted

_CODES = {**FollowUp.EVENTS, **{word: FollowUp.EVENTS[event] for word, event in BUILT_IN["event"].spellings.items()}}
_LONGEST_YEARS = 100
_METHOD = "Times and events were taken from the table as exact, with times in years."


def follow_up_of(time: pl.Series, event: pl.Series) -> FollowUp:
    """Return the follow-up of each row. One with neither a time nor an event was not followed."""
    codes, years = _codes(event), time.cast(pl.Float64)
    if not codes.count():
        raise SourceError(f"The column {event.name} is empty for everyone who has a score.")
    # Who lacks one of the two nearly always depends on how their follow-up ended, so the rest would mislead.
    if untimed := (years.is_null() & codes.is_not_null()).sum():
        raise SourceError(
            f"{event.name} is given without {time.name} for {counted(int(untimed), 'person', 'people')}. A risk needs "
            "everyone's time, also that to the end of follow-up for those with no event. Fill it in, or empty both "
            "columns for someone who was never followed."
        )
    if unended := (codes.is_null() & years.is_not_null()).sum():
        raise SourceError(
            f"{time.name} is given without {event.name} for {counted(int(unended), 'person', 'people')}. Write 0 for "
            "someone who had no event, or empty both columns for someone who was never followed."
        )
    if not years.is_between(0, _LONGEST_YEARS).all():
        raise SourceError(
            f"{time.name} has values outside 0 to {_LONGEST_YEARS}. Give the years from the score to the event or to "
            "the end of follow-up, not days or months, and leave out anyone whose event came before their score."
        )
    if event.dtype.is_numeric() and set(codes.drop_nulls()) == {FollowUp.ONSET, FollowUp.DEATH}:
        raise SourceError(
            f"{event.name} holds 1 and 2 but no 0, as where 1 means censored and 2 the event. Write 0 (censored), "
            "1 (dementia) and 2 (death), or the words none, dementia and death."
        )
    rows = pl.DataFrame({"years": years, "event": codes}).with_columns(window=pl.col("years") * 0)
    knows_deaths = bool((codes == FollowUp.DEATH).any())
    return FollowUp(rows, knows_deaths, _METHOD, caution=onsets_at_baseline(rows))


def _codes(event: pl.Series) -> pl.Series:
    words = event.cast(pl.String).str.to_lowercase().str.replace(r"\.0+$", "")
    codes = words.replace_strict(_CODES, default=None, return_dtype=pl.Int8)
    if codes.count() < words.count():
        raise SourceError(
            f"{event.name} must hold 0 (censored), 1 (dementia) and 2 (death), or the words none, dementia and death. "
            f"It has something else in {counted(words.count() - codes.count(), 'row')}."
        )
    return codes
