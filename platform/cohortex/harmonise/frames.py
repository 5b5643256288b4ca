"""The working frames from which a cohort's tables are assembled."""

from collections.abc import Sequence

import polars as pl

from cohortex.dictionary import Dictionary, RecordKind
from cohortex.harmonise.clocks import FOLLOW_UP
from cohortex.harmonise.matching import PERSON

COMMON = pl.Schema(
    {PERSON: pl.String, "visit_id": pl.String, "date": pl.Date, "file": pl.String, "row": pl.Int64}
    | {"priority": pl.Int64, "distance": pl.Int64, FOLLOW_UP.column: pl.Float64}
)


def variables_of(table: str, frame: pl.DataFrame, dictionary: Dictionary) -> list[str]:
    """Return a frame's variables that belong to one table, without the columns that all frames have."""
    return [
        name for name in frame.columns if name in dictionary and dictionary[name].table == table and name not in COMMON
    ]


def is_record_of(kind: RecordKind, frame: pl.DataFrame, dictionary: Dictionary) -> pl.Expr:
    """Tell which rows of a frame hold a record of some kind."""
    present = set(frame.columns)
    return any_of([name for name in dictionary.evidence_of(kind) if name in present])


def any_of(names: Sequence[str]) -> pl.Expr:
    """Tell which rows have a value in any of the named columns."""
    return pl.any_horizontal(pl.col(names).is_not_null()) if names else pl.lit(False)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Stack frames by column name. The result has the `COMMON` columns even if there are no frames."""
    return pl.concat([COMMON.to_frame(), *frames], how="diagonal")


def with_nulls(frame: pl.DataFrame, *names: str, dtype: pl.DataType | None = None) -> pl.DataFrame:
    """Add, as nulls, those of the named columns that a frame lacks. They are text unless `dtype` says otherwise."""
    return frame.with_columns(
        pl.lit(None, dtype or pl.String).alias(name) for name in names if name not in frame.columns
    )
