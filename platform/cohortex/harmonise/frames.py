"""The working frames from which a cohort's tables are assembled."""

from collections.abc import Sequence

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.dictionary.variable import TableName
from cohortex.harmonise.clocks import FOLLOW_UP
from cohortex.harmonise.matching import PERSON

# A row is a scan or a photograph if it has one of these. Constants such as `pipeline` do not make it one.
EVIDENCE: dict[TableName, tuple[str, ...]] = {
    "scans": (*BRAIN_FEATURES, "etiv", "scan_id", "qc"),
    "pet": ("tracer", "suvr", "centiloid", "pet_date"),
    "images": ("image_path",),
}
OWN_DATE = {"scans": "scan_date", "pet": "pet_date"}
COMMON = pl.Schema(
    {PERSON: pl.String, "visit_id": pl.String, "date": pl.Date, "file": pl.String, "row": pl.Int64}
    | {"priority": pl.Int64, "distance": pl.Int64, FOLLOW_UP.column: pl.Float64}
)


def variables_of(table: TableName, frame: pl.DataFrame, dictionary: Dictionary) -> list[str]:
    """Return a frame's variables that belong to one table, without the columns that all frames have."""
    return [
        name for name in frame.columns if name in dictionary and dictionary[name].table == table and name not in COMMON
    ]


def is_record_of(table: TableName, frame: pl.DataFrame) -> pl.Expr:
    return any_of([name for name in EVIDENCE[table] if name in frame.columns])


def any_of(names: Sequence[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col(names).is_not_null()) if names else pl.lit(False)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([COMMON.to_frame(), *frames], how="diagonal")


def with_nulls(frame: pl.DataFrame, *names: str, dtype: pl.DataType | None = None) -> pl.DataFrame:
    return frame.with_columns(
        pl.lit(None, dtype or pl.String).alias(name) for name in names if name not in frame.columns
    )
