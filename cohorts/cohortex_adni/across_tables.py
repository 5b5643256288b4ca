"""What one table cannot settle alone."""

from collections.abc import Sequence

import polars as pl

from cohortex import Records
from cohortex_adni.fields import PERSON

_RETRACTED_PTID = r"(?i)^381_S_10\d{3}$"
_MOST_SCHOOLING_FOR_A_MOCA_POINT = 12


def without_retracted(parts: Sequence[Records]) -> list[Records]:
    """Set aside the people whose data ADNI retracted, also from the tables that have no PTID."""
    people = _gathered(parts, "adni_ptid").filter(pl.col("adni_ptid").str.contains(_RETRACTED_PTID))[PERSON]
    detail = "ADNI withdrew one site's ADNI4 data; keep_retracted = true reads them"
    return [part.set_aside(pl.col(PERSON).is_in(people.implode()), "retracted", detail=detail) for part in parts]


def with_moca_totals(parts: Sequence[Records]) -> list[Records]:
    """ADNI GO and 2 give the MoCA's items alone, and its total also depends on education."""
    schooling = _gathered(parts, "education_years").filter(pl.col("priority") == pl.col("priority").max().over(PERSON))
    points = schooling.select(
        PERSON, point=pl.col("education_years").cast(pl.Float64) <= _MOST_SCHOOLING_FOR_A_MOCA_POINT
    )
    points = points.unique().unique(PERSON, keep="none")
    point = pl.col(PERSON).replace_strict(points[PERSON], points["point"], default=None, return_dtype=pl.Float64)
    total = pl.coalesce("moca", (pl.col("moca_raw") + point).clip(upper_bound=30))
    return [part.derive("moca", total, "MOCA, else scored from the items and education") for part in parts]


def with_causes_of_kept_diagnoses(parts: Sequence[Records]) -> list[Records]:
    """Keep the cause of an overruled diagnosis from being attached to the diagnosis that overruled it."""
    diagnoses = _gathered(parts, "visit_id", "diagnosis")
    kept = diagnoses.filter(pl.col("priority") == pl.col("priority").max().over(PERSON, "visit_id"))
    key = pl.concat_str(PERSON, "visit_id", "diagnosis", separator="\t")
    overruled = ~key.is_in(kept.select(key).to_series().implode())
    return [
        part.set_aside(overruled, "superseded", variable="cause", detail="its diagnosis was superseded")
        if {"diagnosis", "cause"} <= set(part.frame.columns)
        else part
        for part in parts
    ]


def _gathered(parts: Sequence[Records], *names: str) -> pl.DataFrame:
    """Return the rows of all tables that have these values, each with its table's priority."""
    frames = [
        part.frame.select(PERSON, *names).drop_nulls().with_columns(priority=pl.lit(part.priority))
        for part in parts
        if set(names) <= set(part.frame.columns)
    ]
    return pl.concat(frames) if frames else pl.DataFrame(schema=dict.fromkeys([PERSON, *names, "priority"], pl.String))
