"""Invented visits, coded as the UDS codes them."""

import datetime as dt

import numpy as np
import polars as pl

from cohortex_nacc.uds import GENOTYPES, NOT_COLLECTED, STAGES

_VERSIONS_FROM = {2: dt.date(2008, 2, 1), 3: dt.date(2015, 3, 1), 4: dt.date(2024, 1, 1)}
_VERSION = 1 + pl.sum_horizontal(pl.col("date") >= start for start in _VERSIONS_FROM.values())

# Each test with the versions that give it, and its code for a test that could not be done.
_TESTS = {
    "NACCMMSE": (pl.col("mmse"), (1, 2), 98),
    "DIGIF": (pl.col("digit_span_forward"), (1, 2), 96),
    "DIGIB": (pl.col("digit_span_backward"), (1, 2), 96),
    "WAIS": (pl.col("digit_symbol"), (1, 2), 95),
    "BOSTON": (pl.col("boston_naming"), (1, 2), 97),
    "MEMUNITS": (pl.col("logical_memory_delayed"), (1, 2), 98),
    "NACCMOCA": (pl.col("moca"), (3, 4), 88),
    "DIGFORCT": (pl.col("digit_span_forward"), (3, 4), 96),
    "DIGBACCT": (pl.col("digit_span_backward"), (3, 4), 96),
    "MINTTOTS": (pl.col("boston_naming") + 2, (3, 4), 97),
    "CRAFTDVR": ((pl.col("logical_memory_delayed") * 1.5).round(), (3, 4), 98),
    "ANIMALS": (pl.col("animal_fluency"), (1, 4), 98),
    "TRAILB": (pl.col("trails_b_s"), (1, 4), 996),
    **{f"REY{trial + 1}REC": ((pl.col("ravlt_immediate") + trial) // 5, (4, 4), 88) for trial in range(5)},
    "REYDREC": (pl.col("ravlt_long_delay"), (4, 4), 88),
}


def uds_table(visits: pl.DataFrame, random: np.random.Generator, *, has_version_4: bool) -> pl.DataFrame:
    """Return the UDS file. Without version 4, its visits are written as version 3.2."""

    def chance(share: float) -> pl.Expr:
        return pl.lit(pl.Series(random.random(visits.height) < share))

    def person_chance(share: float) -> pl.Expr:
        return pl.lit(pl.Series(random.random(visits.height) < share).gather(visits["person"]))

    def one_of(*codes: int) -> pl.Expr:
        return pl.lit(pl.Series(random.choice(codes, visits.height)).gather(visits["person"]))

    def coded(value: pl.Expr, code: float, where: pl.Expr) -> pl.Expr:
        return pl.when(where).then(code).otherwise(value)

    born, date, cause = pl.col("birth_date").dt, pl.col("date").dt, pl.col("cause")
    sex = pl.col("sex").replace_strict({"male": 1, "female": 2})
    not_genotyped, not_measured = person_chance(0.12), chance(0.06)
    columns = {
        "PACKET": pl.when(pl.col("visit") == 0).then(pl.lit("I")).otherwise(pl.lit("F")),
        "FORMVER": _VERSION if has_version_4 else _VERSION.cast(pl.String).replace("4", "3.2"),
        **(
            {"VISITDATE": pl.col("date"), "NACCSEX": sex}
            if has_version_4
            else {"VISITMO": date.month(), "VISITDAY": date.day(), "VISITYR": date.year(), "SEX": sex}
        ),
        "NACCVNUM": pl.col("NACCVNUM"),
        "BIRTHMO": born.month().first().over("person"),
        "BIRTHYR": born.year().first().over("person"),
        "NACCAGE": pl.col("age").cast(pl.Int64),
        "EDUC": coded(pl.col("education_years").cast(pl.Int64), 99, person_chance(0.01)),
        "HANDED": one_of(1, 3, *[2] * 18),
        "NACCAPOE": coded(pl.col("apoe_genotype").replace_strict(_codes_of(GENOTYPES)), 9, not_genotyped),
        "NACCNE4S": coded(pl.col("apoe4_count"), 9, not_genotyped),
        "NACCUDSD": pl.col("diagnosis").replace_strict(_codes_of(STAGES)),
        "NACCETPR": pl.when(cause.is_null()).then(88)
        .when(person_chance(0.01)).then(99)
        .when(cause == "ad").then(1)
        .when(cause == "other_degenerative").then(one_of(2, 2, 4, 7, 7, 8))
        .otherwise(one_of(13, 19, 19, 26, 28, 30)),
        "CDRGLOB": pl.col("cdr_global"),
        "CDRSUM": pl.col("cdr_sum"),
        "HEIGHT": coded((pl.col("height_cm") / 2.54).round(1), 88.8, not_measured),
        # A few weights have lost their last digit.
        "WEIGHT": coded((pl.col("weight_kg") * 2.20462).round().cast(pl.Int64), 888, not_measured)
        // coded(pl.lit(1), 10, chance(0.003) & ~not_measured),
        "NACCBMI": coded(pl.col("bmi"), 888.8, not_measured),
        "HYPERCHO": pl.when(chance(0.02)).then(9).otherwise((pl.col("cholesterol_mmol_l") > 5.7).cast(pl.Int64)),
    }  # fmt: skip
    is_alive = ~person_chance(0.2)
    death = (pl.col("date").max().over("person") + pl.duration(days=one_of(*range(30, 900)))).dt
    columns["NACCDIED"] = (~is_alive).cast(pl.Int64)
    columns["NACCYOD"] = coded(death.year(), 8888, is_alive)
    columns["NACCMOD"] = coded(death.month(), 88, is_alive)
    for name, (score, versions, code) in _TESTS.items():
        columns[name] = coded(
            coded(score.cast(pl.Int64), code, chance(0.03)), NOT_COLLECTED, ~_VERSION.is_between(*versions)
        )

    by_arm = _VERSION == 4
    for single, derived, variable in (
        ("BPSYS", "NACCBPSYS", "systolic_mmhg"),
        ("BPDIAS", "NACCBPDIA", "diastolic_mmhg"),
    ):
        pressure = pl.col(variable).cast(pl.Int64)
        columns[single] = coded(coded(pressure, 888, not_measured), NOT_COLLECTED if has_version_4 else 777, by_arm)
        for arm, difference in (("L", -2), ("R", 2)):
            name = (derived if has_version_4 else single) + arm
            columns[name] = coded(coded(pressure + difference, 888, not_measured), NOT_COLLECTED, ~by_arm)
    if has_version_4:
        exercise = pl.when("physically_inactive").then(one_of(1, 2)).otherwise(one_of(3, 4))
        columns["EXRTIME"] = coded(exercise, NOT_COLLECTED, _VERSION < 4)
    return visits.select(*(("NACCADC", "NACCID") if has_version_4 else ("NACCID", "NACCADC")), **columns)


def _codes_of(meanings: dict[int, str]) -> dict[str, int]:
    return {meaning: code for code, meaning in meanings.items()}
