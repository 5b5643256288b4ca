"""Demographics, diagnosis, APOE, vital signs and cholesterol."""

import polars as pl

from cohortex import Column, Layout, Records, Table, Variable
from cohortex_adni.fields import MISSING, PERSON, field, with_defaults

SITE = pl.col("adni_ptid").str.extract(r"(?i)^(\d{3})_S_")

_BIRTH_YEAR = Variable("birth_year", "", (1880, 2020), kind="integer")
_BIRTH_MONTH = Variable("birth_month", "", (1, 12), kind="integer")


def _with_birth_date(records: Records, table: Table) -> Records:
    records = with_defaults(records, _BIRTH_YEAR, _BIRTH_MONTH, Variable("birth_date", "", kind="date"))
    given, year = pl.col("birth_date"), pl.col("birth_year")
    # A spreadsheet turns 03/1925 into Mar-25, so the century is taken from the year's own column.
    to_the_month = pl.date(pl.coalesce(year, given.dt.year()), pl.coalesce(given.dt.month(), "birth_month"), 15)
    to_the_year = pl.when(to_the_month.is_null().all().over(PERSON)).then(pl.date(year, 7, 1))
    return records.derive("birth_date", pl.coalesce(to_the_month, to_the_year))


_STAGES = {1: "unimpaired", 2: "mci", 3: "dementia"}
# Codes 4 to 9 are conversions and reversions, and count as the stage arrived at.
_CHANGES = _STAGES | {4: "mci", 5: "dementia", 6: "dementia", 7: "unimpaired", 8: "mci", 9: "unimpaired"}
_DEMENTIA_CAUSE, _MCI_CAUSE, _ADNI1_STAGE = (
    Variable(name, "", kind="text") for name in ("dxddue", "dxmdue", "dxcurren")
)
_IS_AD, _IS_OTHER = (Variable(name, "", kind="boolean") for name in ("dxad", "dxothdem"))


def _due_to(name: str, stage: str) -> Column:
    labels = {f"{stage} due to Alzheimer's disease": "ad", f"{stage} due to other etiology": "other"}
    return field(name, codes={1: "ad", 2: "other", **labels})


def _with_cause(records: Records, table: Table) -> Records:
    records = with_defaults(records, _DEMENTIA_CAUSE, _MCI_CAUSE, _ADNI1_STAGE, _IS_AD, _IS_OTHER)
    in_adni1 = (
        pl.when("dxad")
        .then(pl.lit("ad"))
        .when("dxothdem")
        .then(pl.lit("other"))
        .when(pl.col("dxcurren").str.contains(r"^(3(\.0+)?|AD)$"))
        .then(pl.lit("ad"))
    )
    stage = pl.col("diagnosis")
    cause = pl.when(stage == "dementia").then(pl.coalesce("dxddue", in_adni1)).when(stage == "mci").then("dxmdue")
    return records.derive("cause", cause).derive("site", SITE)


_KG_A_UNIT, _CM_A_UNIT = Variable("weight_kg_unit", ""), Variable("height_cm_unit", "")


def _in_metric_units(records: Records, table: Table) -> Records:
    records = with_defaults(records, _KG_A_UNIT, _CM_A_UNIT)
    for name, written in {"weight_kg": "weight", "height_cm": "height"}.items():
        if written in records.frame.columns:
            unit = pl.col(f"{name}_unit")
            records = records.set_aside(unit.is_null(), "no unit", variable=written)
            records = records.derive(name, pl.col(written) * unit)
    return records


LAYOUTS = (
    Layout(
        "PTDEMOG",
        "sex, birth date and education",
        ["PTGENDER"],
        {
            "sex": field("PTGENDER", codes={1: "male", 2: "female"}),
            "birth_date": field("PTDOB"),
            _BIRTH_YEAR: field("PTDOBYY", pattern=r"\d{4}"),
            _BIRTH_MONTH: field("PTDOBMM"),
            "education_years": field("PTEDUCAT"),
            "handedness": field("PTHAND", codes={1: "right", 2: "left"}),
        },
        finish=_with_birth_date,
    ),
    Layout(
        "DXSUM",
        "diagnosis and cause",
        [["DIAGNOSIS", "DXCHANGE", "DXCURREN"], ["VISCODE", "VISCODE2"]],
        {
            "diagnosis": [
                field("DIAGNOSIS", codes=_STAGES),
                field("DXCHANGE", codes=_CHANGES),
                field("DXCURREN", codes={**_STAGES, "NL": "unimpaired", "AD": "dementia"}),
            ],
            _DEMENTIA_CAUSE: _due_to("DXDDUE", "Dementia"),
            _MCI_CAUSE: _due_to("DXMDUE", "MCI"),
            _ADNI1_STAGE: field("DXCURREN"),
            _IS_AD: field("DXAD"),
            _IS_OTHER: field("DXOTHDEM"),
        },
        finish=_with_cause,
        are_visits=True,
    ),
    Layout("REGISTRY", "the dates of visits", [["RGCONDCT", "RGSTATUS"], "EXAMDATE"], are_visits=True, priority=1),
    Layout(
        "APOERES",
        "APOE genotype",
        [["GENOTYPE", "APGEN1"]],
        {"apoe_genotype": [field("GENOTYPE"), Column(expr="APGEN1 * 10 + APGEN2", missing=MISSING, valid=(2, 4))]},
    ),
    Layout(
        "VITALS",
        "blood pressure and BMI",
        [["VSWEIGHT", "VSBPSYS"]],
        {
            "systolic_mmhg": field("VSBPSYS"),
            "diastolic_mmhg": field("VSBPDIA"),
            Variable("weight", ""): field("VSWEIGHT"),
            Variable("height", ""): field("VSHEIGHT"),
            _KG_A_UNIT: field("VSWTUNIT", codes={1: 0.45359237, "pounds": 0.45359237, 2: 1, "kilograms": 1}),
            _CM_A_UNIT: field("VSHTUNIT", codes={1: 2.54, "inches": 2.54, 2: 1, "centimeters": 1}),
        },
        finish=_in_metric_units,
    ),
    Layout("LABDATA", "cholesterol", ["RCT20"], {"cholesterol_mmol_l": field("RCT20", unit="mg/dL")}),
)
