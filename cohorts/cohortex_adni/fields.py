"""What every ADNI table has in common: its keys, and its codes for "no value"."""

from typing import Any

import polars as pl

from cohortex import Column, Records, Variable, Ways, column

MISSING = (-4, -1)
PERSON = "participant_id"


def field(*names: str, **details: Any) -> Column:
    """A column in which -4 and -1 mean "no value". Centiloids and difference scores are not such columns."""
    return column(*names, missing=MISSING, **details)


def with_defaults(records: Records, *variables: Variable) -> Records:
    """Add as empty those of the variables whose columns the table lacks."""
    absent = [variable for variable in variables if variable.name not in records.frame.columns]
    return records.with_columns(**{variable.name: pl.lit(None, variable.dtype) for variable in absent})


# These stay on the rows until all tables have been read, since visits are named by comparing tables.
VISIT_CODES = tuple(Variable(name, "", kind="text") for name in ("adni_ptid", "adni_phase", "viscode", "viscode2"))

KEYS: dict[Any, Ways] = {
    PERSON: "RID",
    "date": field("EXAMDATE", "VISDATE", "COLDATE", "SCANDATE"),
    "adni_ptid": "PTID",
    "adni_phase": field("PHASE", "COLPROT"),
    "viscode": field("VISCODE"),
    "viscode2": field("VISCODE2"),
}
