"""The columns of a cohort's harmonised tables."""

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.variable import TableName

TABLES: tuple[TableName, ...] = ("participants", "visits", "scans", "pet", "images")

# Variables need names that are unique across tables; inside their own table the short one is clear.
STORED_AS = {"scan_date": "date", "scan_age": "age", "pet_date": "date", "pet_rule": "rule", "image_path": "path"}

_VISIT = {"participant_id": pl.String, "visit_id": pl.String}
_TIMING = {"date": pl.Date, "gap_days": pl.Int64, "age": pl.Float64}
_LEADING: dict[TableName, dict[str, type[pl.DataType]]] = {
    "participants": {"participant_id": pl.String},
    "visits": {**_VISIT, "visit_number": pl.Int64},
    "scans": {**_VISIT, "scan_id": pl.String, **_TIMING, "site": pl.String, "selected": pl.Boolean},
    "pet": {**_VISIT, **_TIMING, "positive": pl.Boolean},
    "images": {**_VISIT, **_TIMING},
}

RESERVED = {
    *("cohort", "file", "row", "model", "score", "sd", "role", "flags", "reason"),
    *("target", "truth", "fold", "priority", "distance", "is_visit", "differs"),
    *STORED_AS.values(),
    *(name for columns in _LEADING.values() for name in columns),
}


def table_schema(table: TableName, dictionary: Dictionary) -> pl.Schema:
    """Return every column that a table can have, measured in a cohort or not."""
    variables = {STORED_AS.get(name, name): entry.dtype for name, entry in dictionary.items() if entry.table == table}
    return pl.Schema({name: dtype() for name, dtype in _LEADING[table].items()} | variables)
