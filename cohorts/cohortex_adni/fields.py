"""What every ADNI table has in common: its keys, and its codes for "no value"."""

from typing import Any

import polars as pl

from cohortex import Column, ColumnSpec, MissingCodes, Records, Variable, column

MISSING = (-4, -1)
PERSON = "participant_id"
SITE = pl.col("adni_ptid").str.extract(r"(?i)^(\d{3})_S_")
MISSING_CODES = MissingCodes(
    MISSING,
    by_column={
        # These run below zero. In ADNIMERGE each has a twin for the baseline.
        r"(RAVLT.(learning|forgetting|perc.forgetting)|mPACC(digit|trailsB))(.bl)?|qc_flag": (),
        # -5 is a second code for too little plasma.
        r"NfL_Q|GFAP_Q": (*MISSING, -5),
    },
)


def field(*names: str, **details: Any) -> Column:
    """A column in which -4 and -1 mean "no value". Centiloids and difference scores are not such columns."""
    return column(*names, missing=MISSING, **details)


def timed(name: str, limit_s: int) -> Column:
    """A test that is stopped at a limit. As on NACC's forms, 995 to 998 say why it has no time."""
    return column(name, missing=(*MISSING, 995, 996, 997, 998), valid=(0, limit_s))


def with_defaults(records: Records, *variables: Variable) -> Records:
    """Add as empty those of the variables whose columns the table lacks."""
    absent = [variable for variable in variables if variable.name not in records.frame.columns]
    return records.with_columns(**{variable.name: pl.lit(None, variable.dtype) for variable in absent})


# These stay on the rows until all tables have been read, since visits are named by comparing tables.
VISIT_CODES = tuple(Variable(name, "", kind="text") for name in ("adni_ptid", "adni_phase", "viscode", "viscode2"))

KEYS: dict[Any, ColumnSpec] = {
    PERSON: "RID",
    "date": field("EXAMDATE", "VISDATE", "COLDATE", "SCANDATE"),
    "adni_ptid": "PTID",
    "adni_phase": field("PHASE", "COLPROT"),
    "viscode": field("VISCODE"),
    "viscode2": field("VISCODE2"),
}
