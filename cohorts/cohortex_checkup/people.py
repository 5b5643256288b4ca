"""Read the table of a check-up."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from cohortex import Columns, ColumnSpec, Reader, Records, SourceError, StackedTable, Table, Variable, open_stack
from cohortex_checkup.headers import KNOWN, LEFT_PHOTOGRAPH, PERSON, RIGHT_PHOTOGRAPH

_LABELLED_FORMATS = (".sav", ".zsav", ".dta")
_DEPRESSIVE_CESD10 = 12
_DIABETIC = {"hba1c_percent": 6.5, "fasting_glucose_mmol_l": 7.0}
_KEYS = {
    "participant_id": pl.String(),
    "visit_id": pl.String(),
    "date": pl.Date(),
    "file": pl.String(),
    "row": pl.Int64(),
}


@dataclass(frozen=True)
class People:
    """The visits of each table, and a row for each photograph that they name, with the cell's text as `cell`."""

    visits: list[Records]
    named: pl.DataFrame

    @property
    def ids(self) -> pl.Series:
        """The person of each row."""
        return pl.concat(part.frame["participant_id"] for part in self.visits)


def read_people(place: Path, reader: Reader, columns: Columns, eye_columns: dict[str, str]) -> People:
    """Read a table, or all those of a folder or pattern."""
    stack = open_stack([place], columns.get("participant_id") or PERSON, reader)
    read = [_read_table(file, columns, eye_columns) for file in stack]
    return People([visits for visits, _ in read], pl.concat(named for _, named in read))


def _read_table(file: StackedTable, columns: Columns, eye_columns: dict[str, str]) -> tuple[Records, pl.DataFrame]:
    table = file.table
    has_labels = table.file.lower().endswith(_LABELLED_FORMATS)
    mapping: dict[Any, ColumnSpec] = file.with_named_keys(_known(table, has_labels=has_labels) | columns)
    by_eye: dict[str, ColumnSpec] = dict(eye_columns)
    if not by_eye and "image_path" not in columns:
        by_eye = table.available({"left": LEFT_PHOTOGRAPH, "right": RIGHT_PHOTOGRAPH})
    if by_eye and "image_path" not in columns:
        mapping.pop("image_path", None)
    mapping |= {Variable(f"{eye}_photograph", "A file", kind="text"): ways for eye, ways in by_eye.items()}

    records = table.records(mapping)
    if records.frame.is_empty():
        raise SourceError(f"{table.file} has a header and no rows.")
    frame = records.frame.with_columns(
        pl.lit(None, dtype).alias(name)
        for name, dtype in (_KEYS | {"eye": pl.String()}).items()
        if name not in records.frame
    )
    cells = {f"{eye}_photograph": pl.lit(eye) for eye in by_eye} | {"image_path": pl.col("eye")}
    named = [frame.select(*_KEYS, cell=name, eye=eye) for name, eye in cells.items() if name in frame]
    photographs = pl.concat([pl.Schema(_KEYS | {"cell": pl.String(), "eye": pl.String()}).to_frame(), *named])

    visits = records.drop("eye", *cells)
    if named or "eye" in records.frame:
        # A table with a row for each photograph repeats its visits, and rightly.
        visits = replace(visits, frame=visits.frame.unique(pl.exclude("row"), keep="first", maintain_order=True))
    return _with_covariates(visits), photographs.drop_nulls(["participant_id", "cell"])


def _known(table: Table, *, has_labels: bool) -> dict[str, ColumnSpec]:
    """A column that bears a variable's own name comes before the other names for it."""
    mapping = table.named_as_variables()
    for name, ways in KNOWN.items():
        usual = ways[0].model_copy(update={"column": (name, *ways[0].column)})
        if way := next((way for way in (usual, *ways[1:]) if table.has(way)), None):
            # Codes would hide the file's own labels for its numbers.
            mapping[name] = way.model_copy(update={"codes": {}}) if has_labels and name == "sex" else way
    return mapping


def _with_covariates(visits: Records) -> Records:
    """Work out two of the paper's covariates by its definitions, where the table has no column for them."""
    given = visits.frame.columns
    if "depressive_symptoms" not in given:
        visits = visits.derive("depressive_symptoms", pl.col("cesd10") >= _DEPRESSIVE_CESD10)
    if "diabetes" not in given and (
        tests := [pl.col(name) >= limit for name, limit in _DIABETIC.items() if name in given]
    ):
        visits = visits.derive("diabetes", pl.max_horizontal(tests))
    return visits
