"""Invented people as MCSA's wide table, spelt as in the download of 2025 or of 2026."""

import datetime as dt
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from cohortex import Population

Year = Literal[2025, 2026]

# MCSA's own names for these are not known, so the study file maps them, as it must for a real download.
INVENTED_COLUMNS = {
    "ravlt_immediate": "SIMULATED_AVLT_TRIALS_1_TO_5",
    "ecog_self": "SIMULATED_ECOG_SELF",
    "ecog_informant": "SIMULATED_ECOG_INFORMANT",
}
POPULATION = Population(
    age=(73, 8),
    stages={"unimpaired": 0.78, "mci": 0.2, "dementia": 0.02},
    due_to_ad=0.7,
    most_visits=4,
    years_apart=1.25,
)
_FILES = {2025: "MCSA_Data_04Apr2025.csv", 2026: "MCSA_Data_15Jan2026.csv"}
_IN_2025 = {
    **{name: name.lower() for name in ("MCSA_ID", "VisitDate", "ImagingDate", "Male", "Any_E4")},
    "PIB_SUVR": "SPM12_PIB_RATIO",
    "PIB_CENTILOID": "SPM12_PIB_CENTILOID",
    "ABNORMAL_PIB": "ABNORMAL_SPM12_PIB",
}


def simulate(folder: Path, people: int, seed: int, year: Year) -> None:
    table = _table(POPULATION.draw(people, seed), np.random.default_rng([seed, 1]))
    table = table.rename(_IN_2025) if year == 2025 else table
    table.write_csv(folder / _FILES[year])
    pl.DataFrame({"VARIABLE_NAME": table.columns}).write_csv(folder / _FILES[year].replace("Data", "Data_Dictionary"))


def _table(visits: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    def mostly(share: float) -> pl.Expr:
        return pl.lit(pl.Series(random.random(visits.height) < share))

    date = pl.lit(dt.date(1950, 1, 1)) + (pl.col("date") - pl.col("date").min().over("person"))
    imaged = (pl.col("visit") == 0) | mostly(0.7)
    wait = pl.lit(pl.Series(random.integers(5, 120, visits.height)))
    has_pet = imaged & mostly(0.92)
    genotyped = pl.Series(random.random(visits.height) < 0.98).gather(visits["person"])
    centiloid = pl.col("centiloid") + 2 * pl.col("visit") * pl.col("amyloid_positive")
    suvr = pl.when(has_pet).then(((centiloid + 109.75) / 88.72).round(3))
    status = pl.col("diagnosis").replace_strict({"unimpaired": 0, "mci": 1, "dementia": 3})
    return visits.select(
        MCSA_ID=pl.format("MCSA_{}", (pl.col("person") + 1).cast(pl.String).str.zfill(5)),
        visit_num=pl.col("visit") + 1,
        VisitDate=date,
        ImagingDate=pl.when(imaged).then(date + pl.duration(days=wait)),
        calc_age_vis="age",
        Male=(pl.col("sex") == "male").cast(pl.Int8),
        EDUC=pl.col("education_years").cast(pl.Int8),
        Any_E4=pl.when(genotyped).then(pl.col("apoe4_count") > 0).cast(pl.Int8),
        FCOGIMPR=pl.when(mostly(0.995)).then(status).otherwise(4),
        CDRGLOB="cdr_global",
        CDRSUM="cdr_sum",
        MMSEcalc=pl.col("mmse").cast(pl.Int8),
        SHTOTSC=(pl.col("mmse") * 1.22).cast(pl.Int8),
        pzmemory=((pl.col("ravlt_long_delay") + pl.col("logical_memory_delayed") - 20) / 4.5).round(3),
        SysBPAvg="systolic_mmhg",
        DiaBPAvg="diastolic_mmhg",
        BMI=pl.when(mostly(0.97)).then("bmi"),
        PIB_SUVR=suvr,
        PIB_CENTILOID=pl.when(has_pet).then(centiloid),
        ABNORMAL_PIB=(suvr >= 1.48).cast(pl.Int8),
        **{name: pl.when(mostly(0.96)).then(variable) for variable, name in INVENTED_COLUMNS.items()},
    )
