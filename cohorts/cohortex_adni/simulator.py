"""Invented people in the layout of an ADNI download."""

import datetime as dt
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from cohortex import Population
from cohortex_adni.amyloid import CUT_OFFS
from cohortex_adni.simulated_tables import adnimerge_table, raw_tables

Dialect = Literal["2025", "2020", "adnimerge"]

POPULATION = Population(stages={"unimpaired": 0.42, "mci": 0.28, "dementia": 0.30}, due_to_ad=0.94, most_visits=3)
_FIRST_DAY_OF_ADNI3 = dt.date(2015, 1, 1)
# Centiloids at an SUVR of zero, and for each unit of SUVR.
_CENTILOID_LINES = {"florbetapir": (-189.16, 188.22), "florbetaben": (-151.87, 157.15)}


def write_download(folder: Path, people: int, seed: int, dialect: Dialect) -> None:
    visits = invented_visits(people, seed)
    tables: Mapping[str, pl.DataFrame]
    if dialect == "adnimerge":
        tables = {"ADNIMERGE": adnimerge_table(visits)}
    else:
        tables = raw_tables(visits, is_current=dialect == "2025")
    if dialect == "2025":
        tables = {**tables, "ADNIMERGE": adnimerge_table(visits).drop("AV45", "FBB")}
    for name, table in tables.items():
        path = folder / (f"{name}_15Aug2025.csv" if dialect == "2025" else f"{name}.csv")
        table.cast(pl.String).fill_null("").write_csv(path, quote_style="always")


def invented_visits(people: int, seed: int) -> pl.DataFrame:
    """Return the population's visits with ADNI's identifiers, its gaps, and what only ADNI measures."""
    visits = POPULATION.draw(people, seed)
    random = np.random.default_rng([seed, 1])

    def chance(share: float) -> pl.Expr:
        return pl.lit(pl.Series(random.random(visits.height) < share))

    def person_chance(share: float) -> pl.Expr:
        return pl.lit(pl.Series(random.random(visits.height) < share).gather(visits["person"]))

    def days(least: int, most: int) -> pl.Expr:
        return pl.duration(days=pl.lit(pl.Series(random.integers(least, most, visits.height))))

    visit, date = pl.col("visit"), pl.col("date")
    in_adni3 = date.first().over("person") >= _FIRST_DAY_OF_ADNI3
    visits = visits.with_columns(
        pl.col("birth_date").first().over("person"),
        pl.when(~person_chance(0.04)).then(pl.col("apoe_genotype", "apoe4_count")),
        pl.when(~chance(0.02)).then(pl.col("ravlt_immediate", "ravlt_short_delay", "ravlt_long_delay")),
        pl.when(~chance(0.05)).then("ecog_informant"),
        # ADNI enrols people with dementia only where it is put down to Alzheimer's disease.
        pl.when(pl.col("diagnosis").first().over("person") == "dementia")
        .then(pl.lit("ad"))
        .otherwise("cause")
        .alias("cause"),
        # A few pressures were typed with a digit too many.
        pl.col("systolic_mmhg") * pl.when(chance(0.004)).then(10).otherwise(1),
        rid=pl.col("person") + 4001,
        phase=pl.when(in_adni3).then(pl.lit("ADNI3")).otherwise(pl.lit("ADNI2")),
        month_code=pl.when(visit == 0).then(pl.lit("bl")).otherwise(pl.format("m{}", 12 * visit)),
        screening_date=date - days(14, 45),
        mri_date=pl.when(visit == 0).then(date - days(1, 14)).otherwise(date + days(0, 14)),
        pet_date=pl.when((visit != 1) & chance(0.92)).then(date + days(0, 40)),
        tracer=pl.when(in_adni3 & (pl.col("person") % 2 == 0))
        .then(pl.lit("florbetaben"))
        .otherwise(pl.lit("florbetapir")),
        rating=pl.Series(random.choice(["Pass", "", "Fail"], visits.height, p=[0.55, 0.435, 0.015])),
    )
    offset, slope = (
        pl.col("tracer").replace_strict({tracer: line[part] for tracer, line in _CENTILOID_LINES.items()})
        for part in (0, 1)
    )
    suvr = ((pl.col("centiloid") - offset) / slope).round(3)
    dies = person_chance(0.12)
    death = date.max().over("person") + days(30, 700)
    return visits.with_columns(
        death_year=pl.when(dies).then(death.dt.year()),
        ptid=pl.format("{}_S_{}", (pl.col("person") % 40 + 2).cast(pl.String).str.zfill(3), "rid"),
        suvr=suvr,
        amyloid_positive=suvr >= pl.col("tracer").replace_strict(CUT_OFFS),
    )
