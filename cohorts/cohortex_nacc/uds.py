"""The Uniform Data Set, versions 1 to 4: one row a visit."""

from dataclasses import replace
from typing import Any

import polars as pl

from cohortex import (
    Column,
    ColumnSpec,
    Layout,
    MissingCodes,
    Records,
    Table,
    Variable,
    approximate_date,
    column,
    findings,
)

NOT_COLLECTED = -4
# A physical, cognitive or other problem, or a refusal. In other columns these are real ages, times and weights.
_NOT_TESTED = (95, 96, 97, 98)
_NOT_TIMED = (995, 996, 997, 998)
_SEE_EACH_ARM = 777
_NO_YES = {0: False, 1: True}

MISSING_CODES = MissingCodes(
    (NOT_COLLECTED,),
    # The codes of the columns that users most often add. Those that the adapter reads are listed with their mappings.
    by_column={
        "NACCGDS": (NOT_COLLECTED, 88),
        "UDSBENT[CD]|UDSVERFC": (NOT_COLLECTED, *_NOT_TESTED),
        "OTRAIL[AB]": (NOT_COLLECTED, 888, *_NOT_TIMED),
        "NACCDAGE|NACCINT": (NOT_COLLECTED, 888, 999),
        "BILLS|TAXES|SHOPPING|GAMES|STOVE|MEALPREP|EVENTS|PAYATTN|REMDATES|TRAVEL": (NOT_COLLECTED, 8, 9),
        "AMYLPET|AMYLCSF|CSFTAU|TAUPETAD|HYPERT": (NOT_COLLECTED, 8),
        "DIABETES|HYPERTEN|CBSTROKE|DEP2YRS|TOBAC30|TOBAC100|NACCMOM|NACCDAD": (NOT_COLLECTED, 9),
    },
)

STAGES = {1: "unimpaired", 2: "impaired_not_mci", 3: "mci", 4: "dementia"}
GENOTYPES = {1: "3/3", 2: "3/4", 3: "2/3", 4: "4/4", 5: "2/4", 6: "2/2"}
# Azevedo et al. count vascular injury (8) as degenerative.
CAUSES = {
    1: "ad",
    **dict.fromkeys((2, 3, 4, 5, 6, 7, 8, 11, 12, 32, 33, 34), "other_degenerative"),
    **dict.fromkeys((9, 10, *range(13, 32)), "other"),
}


def _measure(name: str, valid: tuple[float, float], *missing: float, unit: str | None = None) -> Column:
    return column(name, valid=valid, missing=(NOT_COLLECTED, *missing), unit=unit)


def _test(name: str, best: int, *missing: int) -> Column:
    return _measure(name, (0, best), *_NOT_TESTED, *missing)


def _coded(name: str, codes: dict[int, str] | dict[int, bool], *missing: int) -> Column:
    return column(name, codes=codes, missing=(NOT_COLLECTED, *missing))


def _history(name: str) -> Column:
    """A condition that is absent, active or remote."""
    return _coded(name, {0: False, 1: True, 2: True}, 9)


def _condition(expr: str, most: int, *missing: int) -> Column:
    return Column(expr=expr, valid=(0, most), missing=(NOT_COLLECTED, *missing))


def _pressure(single: str, valid: tuple[float, float], *both_arms: str) -> list[Column]:
    missing = (NOT_COLLECTED, 888)
    return [
        _measure(single, valid, _SEE_EACH_ARM, 888),
        *(Column(mean=(f"{stem}L", f"{stem}R"), valid=valid, missing=missing) for stem in both_arms),
    ]


def _recall_total(trials: list[str], words: int) -> Column:
    """Add up a word list's trials. A centre gives one list, and the columns of the other hold 88."""
    return Column(expr=" + ".join(trials), valid=(0, words), missing=(NOT_COLLECTED, 88, *_NOT_TESTED))


_COLUMNS: dict[Any, ColumnSpec] = {
    "visit_id": "NACCVNUM",
    "date": [column("VISITDATE"), Column(expr="VISITYR * 10000 + VISITMO * 100 + VISITDAY", format="%Y%m%d")],
    "site": "NACCADC",
    "age": _measure("NACCAGE", (18, 120)),
    "birth_date": Column(expr="BIRTHYR * 100 + BIRTHMO", format="%Y%m", missing=(NOT_COLLECTED, 99, 9999)),
    Variable("has_died", "", kind="boolean"): column("NACCDIED", missing=NOT_COLLECTED),
    Variable("death_year", "", kind="integer"): _measure("NACCYOD", (2005, 2100), 8888, 9999),
    Variable("death_month", "", kind="integer"): _measure("NACCMOD", (1, 12), 88, 99),
    "sex": column("NACCSEX", "SEX", codes={1: "male", 2: "female"}, missing=(NOT_COLLECTED, 8, 9)),
    "education_years": _measure("EDUC", (0, 36), 99),
    "handedness": _coded("HANDED", {1: "left", 2: "right", 3: "both"}, 9),
    "apoe_genotype": _coded("NACCAPOE", GENOTYPES, 9),
    "apoe4_count": _measure("NACCNE4S", (0, 2), 9),
    "diagnosis": _coded("NACCUDSD", STAGES),
    # NACCALZD is not read: it is also 1 where Alzheimer's disease only contributes.
    "cause": [_coded("NACCETPR", CAUSES, 88, 99), _coded("NACCALZP", {1: "ad"}, 2, 3, 7, 8)],
    "cdr_global": _measure("CDRGLOB", (0, 3), 99),
    "cdr_sum": _measure("CDRSUM", (0, 18), 99),
    "mmse": _test("NACCMMSE", 30, 88),
    "moca": _measure("NACCMOCA", (0, 30), 88, 99),
    "moca_raw": _measure("MOCATOTS", (0, 30), 88),
    "digit_span_forward": _test("DIGIF", 12),
    "digit_span_backward": _test("DIGIB", 12),
    "number_span_forward": _test("DIGFORCT", 14),
    "number_span_backward": _test("DIGBACCT", 14),
    "animal_fluency": _test("ANIMALS", 77),
    "vegetable_fluency": _test("VEG", 77),
    "trails_a_s": _measure("TRAILA", (0, 150), *_NOT_TIMED),
    "trails_b_s": _measure("TRAILB", (0, 300), *_NOT_TIMED),
    "digit_symbol": _test("WAIS", 93),
    "boston_naming": _test("BOSTON", 30),
    "mint_naming": _test("MINTTOTS", 32),
    "logical_memory_immediate": _test("LOGIMEM", 25),
    "logical_memory_delayed": _test("MEMUNITS", 25),
    "craft_story_immediate": _test("CRAFTVRS", 44),
    "craft_story_delayed": _test("CRAFTDVR", 44),
    "ravlt_immediate": _recall_total([f"REY{trial}REC" for trial in range(1, 6)], words=15),
    "ravlt_short_delay": _test("REY6REC", 15, 88),
    "ravlt_long_delay": _test("REYDREC", 15, 88),
    "cerad_immediate": _recall_total([f"CERAD{trial}REC" for trial in range(1, 4)], words=10),
    "cerad_delayed": _test("CERADJ6REC", 10, 88),
    "height_cm": _measure("HEIGHT", (36, 87.9), 88.8, unit="in"),
    "weight_kg": _measure("WEIGHT", (50, 400), 888, unit="lb"),
    "bmi": _measure("NACCBMI", (10, 100), 888.8),
    "systolic_mmhg": _pressure("BPSYS", (70, 230), "NACCBPSYS", "BPSYS"),
    "diastolic_mmhg": _pressure("BPDIAS", (30, 140), "NACCBPDIA", "BPDIAS"),
    "high_cholesterol": _history("HYPERCHO"),
    # DIABET is the type of diabetes.
    "diabetes": [_history("DIABETES"), _coded("DIABET", {0: False, 1: True, 2: True, 3: True}, 9)],
    "hypertension": [_history("HYPERTEN"), _coded("HYPERT", _NO_YES, 8)],
    "stroke": _history("CBSTROKE"),
    "depression": [_history("MAJORDEP"), _coded("DEP2YRS", _NO_YES, 9)],
    "depressive_symptoms": _condition("NACCGDS >= 5", 15, 88),
    "parental_dementia": _condition("NACCMOM = 1 OR NACCDAD = 1", 1, 9),
    "lives_alone": _coded("NACCLIVS", {1: True, **dict.fromkeys((2, 3, 4, 5), False)}, 9),
    "current_smoker": _coded("TOBAC30", _NO_YES, 9),
    "needs_help_money_or_medication": _condition("GREATEST(BILLS, TAXES) >= 2", 3, 8, 9),
    "physically_inactive": _coded("EXRTIME", {1: True, 2: True, 3: False, 4: False}, 8, 9),
}


def _with_exact_age(records: Records) -> Records:
    """Take age from the month of birth. NACCAGE counts completed years, so it is half a year low on average."""
    exact = (pl.col("date") - pl.col("birth_date")).dt.total_days() / 365.25
    return records.derive("age", pl.coalesce(exact, "age"), "from BIRTHYR, BIRTHMO and the date, else NACCAGE")


def _with_death_date(records: Records) -> Records:
    """Date each death by its month or year. Someone who is known to have died, but not when, becomes a finding."""
    has = records.frame.columns
    month = pl.col("death_month") if "death_month" in has else None
    last_visit = pl.col("date").max().over("participant_id") if "date" in has else None
    death_date = approximate_date(pl.col("death_year"), month, after=last_visit)
    records = records.derive("death_date", death_date, "from NACCYOD and NACCMOD")
    if not {"has_died", "death_year"} <= set(has):
        return records
    undated = records.frame.filter(pl.col("has_died") & pl.col("death_year").is_null())
    undated = undated.unique("participant_id", keep="first", maintain_order=True)
    found = findings(undated, "undated death", detail="NACCYOD does not give its year")
    return replace(records, findings=pl.concat([records.findings, found]))


def _finish(records: Records, table: Table) -> Records:
    return _with_death_date(_with_exact_age(records))


UDS = Layout(
    "UDS",
    "visits, diagnoses, cognitive tests, APOE, risk factors and deaths",
    # A custom extract may lack any one column, so the stage will do, and so will a numbered and dated visit.
    marks=[["NACCUDSD", "NACCVNUM"], ["NACCUDSD", "VISITDATE", "VISITYR"]],
    columns=_COLUMNS,
    finish=_finish,
    are_visits=True,
    priority=2,
)
