"""The Uniform Data Set, versions 1 to 4: one row a visit."""

from cohortex import Column, Layout, Ways, column

NOT_COLLECTED = -4
# A physical, cognitive or other problem, or a refusal. In other columns these are real ages, times and weights.
_NOT_TESTED = (95, 96, 97, 98)
_NOT_TIMED = (995, 996, 997, 998)
_SEE_EACH_ARM = 777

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


def _pressure(single: str, valid: tuple[float, float], *both_arms: str) -> list[Column]:
    missing = (NOT_COLLECTED, 888)
    return [
        _measure(single, valid, _SEE_EACH_ARM, 888),
        *(Column(mean=(f"{stem}L", f"{stem}R"), valid=valid, missing=missing) for stem in both_arms),
    ]


_COLUMNS: dict[str, Ways] = {
    "visit_id": "NACCVNUM",
    "date": [column("VISITDATE"), Column(expr="VISITYR * 10000 + VISITMO * 100 + VISITDAY", format="%Y%m%d")],
    "site": "NACCADC",
    "age": _measure("NACCAGE", (18, 120)),
    "birth_date": Column(expr="BIRTHYR * 100 + BIRTHMO", format="%Y%m", missing=(NOT_COLLECTED, 99, 9999)),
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
    "trails_a_s": _measure("TRAILA", (0, 150), *_NOT_TIMED),
    "trails_b_s": _measure("TRAILB", (0, 300), *_NOT_TIMED),
    "digit_symbol": _test("WAIS", 93),
    "boston_naming": _test("BOSTON", 30),
    "mint_naming": _test("MINTTOTS", 32),
    "logical_memory_immediate": _test("LOGIMEM", 25),
    "logical_memory_delayed": _test("MEMUNITS", 25),
    "craft_story_immediate": _test("CRAFTVRS", 44),
    "craft_story_delayed": _test("CRAFTDVR", 44),
    "ravlt_immediate": Column(
        expr="REY1REC + REY2REC + REY3REC + REY4REC + REY5REC",
        valid=(0, 15),
        missing=(NOT_COLLECTED, 88, *_NOT_TESTED),
    ),
    "ravlt_long_delay": _test("REYDREC", 15, 88),
    "height_cm": _measure("HEIGHT", (36, 87.9), 88.8, unit="in"),
    "weight_kg": _measure("WEIGHT", (50, 400), 888, unit="lb"),
    "bmi": _measure("NACCBMI", (10, 100), 888.8),
    "systolic_mmhg": _pressure("BPSYS", (70, 230), "NACCBPSYS", "BPSYS"),
    "diastolic_mmhg": _pressure("BPDIAS", (30, 140), "NACCBPDIA", "BPDIAS"),
    "high_cholesterol": _coded("HYPERCHO", {0: False, 1: True, 2: True}, 9),
    "physically_inactive": _coded("EXRTIME", {1: True, 2: True, 3: False, 4: False}, 8, 9),
}

UDS = Layout(
    "UDS",
    "visits, diagnoses, cognitive tests, APOE and risk factors",
    # A custom extract may lack any one column, so the stage will do, and so will a numbered and dated visit.
    marks=[["NACCUDSD", "NACCVNUM"], ["NACCUDSD", "VISITDATE", "VISITYR"]],
    columns=_COLUMNS,
    are_visits=True,
    priority=2,
)
