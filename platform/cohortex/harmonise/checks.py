"""What every adapter's records must pass, whoever wrote the adapter."""

from dataclasses import replace

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.errors import PluginError, SourceError
from cohortex.harmonise.clocks import tells_visits_by_follow_up
from cohortex.tables.identifiers import FURTHER_SUMMARY, SUMMARY_ROW, is_at_foot
from cohortex.tables.numbers import is_within_range
from cohortex.tables.records import Records
from cohortex.wording import preview

_FEWEST_TO_LOOK_LONGITUDINAL = 5


def checked(records: Records, dictionary: Dictionary, adapter: str) -> Records:
    """Return the records with the dictionary's types, and without impossible values, nameless rows or repeats."""
    records = _typed(records, dictionary, adapter)
    names = [name for name in records.frame.columns if name in dictionary]
    for name in names:
        if is_within_range(records.frame[name], dictionary[name]):
            continue
        wrong = dictionary[name].implausible(records.frame[name])
        if wrong.any():
            detail = f"expected {dictionary[name].allowed or 'a finite number'}"
            records = records.set_aside(pl.lit(wrong), "out of range", variable=name, detail=detail)
    records = records.set_aside(pl.col("participant_id").is_null(), "no participant id")
    records = records.set_aside(_is_summary_row(), "summary row")
    if records.frame["participant_id"].is_duplicated().any():
        records = records.set_aside(~pl.struct(names).is_first_distinct(), "duplicate", detail="repeats an earlier row")
        _refuse_visits_without_a_key(records, dictionary)
    return records.with_columns(
        **{name: pl.col(name).cast(pl.Int64) for name in names if dictionary[name].kind == "integer"}
    )


def _is_summary_row() -> pl.Expr:
    """Mark rows such as "Total". A label that could also be an id counts only among such rows at the table's foot."""
    is_summary = pl.col("participant_id").str.contains(SUMMARY_ROW)
    may_be_summary = pl.col("participant_id").str.contains(FURTHER_SUMMARY)
    at_foot = is_at_foot(is_summary | may_be_summary)
    foot_has_summary = (at_foot & is_summary).any()
    return is_summary | (at_foot & foot_has_summary)


def _typed(records: Records, dictionary: Dictionary, adapter: str) -> Records:
    if not isinstance(records, Records):
        raise PluginError(f"The adapter {adapter} must give Records, not {type(records).__name__}.")
    frame = records.frame
    if "participant_id" not in frame.columns:
        raise PluginError(f"The adapter {adapter} gave records with no participant_id.")
    if unknown := [name for name in frame.columns if name not in dictionary and name not in ("file", "row")]:
        raise PluginError(f"The adapter {adapter} gave columns that are not variables: {preview(unknown)}.")
    wanted = {"file": pl.String(), "row": pl.Int64()}
    for name, dtype in frame.drop(wanted, strict=False).schema.items():
        variable = dictionary[name]
        if dtype not in (variable.dtype, pl.Null) and not (variable.is_numeric and dtype.is_numeric()):
            raise PluginError(
                f"The adapter {adapter} gave {name} as {dtype}, where the dictionary says {variable.dtype}."
            )
        # Whole numbers stay floats until checked, since a cast would round 2.6 down in silence.
        wanted[name] = pl.Float64() if variable.is_numeric else variable.dtype
    frame = frame.with_columns(pl.lit(None).alias(name) for name in wanted if name not in frame.columns)
    return replace(records, frame=frame.cast(pl.Schema(wanted)).with_columns(pl.col(pl.Float64).fill_nan(None)))


def _refuse_visits_without_a_key(records: Records, dictionary: Dictionary) -> None:
    """A few repeated people are conflicts. Where most are repeated, the rows are visits with no key."""
    frame = records.frame
    if not records.are_visits or {"visit_id", "date", *dictionary.record_ids} & set(frame.columns):
        return
    if tells_visits_by_follow_up([frame]):
        return
    repeated = frame["participant_id"].unique_counts() > 1
    if repeated.sum() >= _FEWEST_TO_LOOK_LONGITUDINAL and repeated.sum() * 2 > len(repeated):
        raise SourceError(
            f"Most people have several rows in {frame['file'][0]}. "
            "Map visit_id or date in the cohort's columns table, so that their visits can be told apart."
        )
