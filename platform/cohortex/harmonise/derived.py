"""What follows from measurements alone. It fills gaps, and never replaces what a cohort supplies."""

import polars as pl

from cohortex.dictionary.brain import CORTICAL_FEATURES, atlas_of
from cohortex.visits.years import DAYS_A_YEAR, years_between

# As in Maserejian et al. 2019. They are not known to hold for the 12-item ECog.
SCD_CUT_OFFS = {"ecog_self": 1.36, "ecog_informant": 1.31, "iqcode": 3.38}


def filled(frame: pl.DataFrame, name: str, derived: pl.Expr) -> pl.DataFrame:
    """Fill a column's gaps from an expression, if the frame has all that the expression needs."""
    if not set(derived.meta.root_names()) <= set(frame.columns):
        return frame
    return frame.with_columns((pl.coalesce(name, derived) if name in frame.columns else derived).alias(name))


def with_apoe(rows: pl.DataFrame) -> pl.DataFrame:
    rows = filled(rows, "apoe4_count", pl.col("apoe_genotype").str.count_matches("4").cast(pl.Int64))
    rows = filled(rows, "apoe4_carrier", pl.col("apoe4_count") > 0)
    return filled(rows, "apoe4_count", pl.when(~pl.col("apoe4_carrier")).then(pl.lit(0, pl.Int64)))


def with_atlas(scans: pl.DataFrame) -> pl.DataFrame:
    """Fill in an unstated atlas from the regions that were measured."""
    measured = [name for name in CORTICAL_FEATURES if name in scans.columns]
    atlas = atlas_of(measured)
    if atlas is None:
        return scans
    has_cortex = pl.any_horizontal(pl.col(measured).is_not_null())
    return filled(scans, "atlas", pl.when(has_cortex).then(pl.lit(atlas)))


def with_visit_measures(visits: pl.DataFrame) -> pl.DataFrame:
    """Derive age and subjective decline. `visits` also holds each person's own variables."""
    date, age = pl.col("date"), pl.col("age")
    visits = filled(visits, "age", years_between(pl.col("birth_date"), date))
    for years in (date.cast(pl.Int64) / DAYS_A_YEAR, pl.col("follow_up_years")):
        born = (years - age).median().over("participant_id")
        visits = filled(visits, "age", years - born)
    return _with_scd(visits)


def with_bmi(visits: pl.DataFrame) -> pl.DataFrame:
    """Derive BMI in numbered visits, from the latest height so far. A later one must not enter a baseline score."""
    # Many cohorts measure height once and weight at every visit.
    height_m = pl.col("height_cm").forward_fill().over("participant_id", order_by="visit_number") / 100
    return filled(visits, "bmi", pl.col("weight_kg") / height_m**2)


def _with_scd(visits: pl.DataFrame) -> pl.DataFrame:
    """Subjective decline is a questionnaire at or above its cut-off, in someone without MCI or dementia."""
    reached = [pl.col(name) >= cut_off for name, cut_off in SCD_CUT_OFFS.items() if name in visits.columns]
    if not reached:
        return visits
    without_diagnosis = pl.col("diagnosis").is_in(["unimpaired", "impaired_not_mci"])
    declined = pl.max_horizontal(reached)
    return filled(
        visits,
        "scd",
        pl.when(declined.is_not_null() & without_diagnosis.is_not_null()).then(declined & without_diagnosis),
    )
