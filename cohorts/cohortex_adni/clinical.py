"""Demographics, the registry of visits, APOE, vital signs and cholesterol."""

import polars as pl

from cohortex import Column, Layout, Records, Table, Variable
from cohortex_adni.fields import MISSING, PERSON, field, with_defaults

_BIRTH_YEAR = Variable("birth_year", "", (1880, 2020), kind="integer")
_BIRTH_MONTH = Variable("birth_month", "", (1, 12), kind="integer")


def _with_birth_date(records: Records, table: Table) -> Records:
    records = with_defaults(records, _BIRTH_YEAR, _BIRTH_MONTH, Variable("birth_date", "", kind="date"))
    given, year = pl.col("birth_date"), pl.col("birth_year")
    # A spreadsheet turns 03/1925 into Mar-25, so the century is taken from the year's own column.
    to_the_month = pl.date(pl.coalesce(year, given.dt.year()), pl.coalesce(given.dt.month(), "birth_month"), 15)
    to_the_year = pl.when(to_the_month.is_null().all().over(PERSON)).then(pl.date(year, 7, 1))
    return records.derive("birth_date", pl.coalesce(to_the_month, to_the_year))


_CONDUCTED = Variable("rgconduct", "", kind="boolean")
_VISIT_TYPE = Variable("vistype", "", kind="text")


def _without_visits_not_made(records: Records, table: Table) -> Records:
    """REGISTRY also lists the visits that were not made. Without its date, such a row is no visit."""
    records = with_defaults(records, _CONDUCTED, _VISIT_TYPE, Variable("adni_phase", "", kind="text"))
    label = pl.col("vistype").str.to_lowercase()
    code = label.cast(pl.Float64, strict=False)
    # From ADNI3 on, 3 is a telephone call.
    in_go_or_2 = pl.col("adni_phase").str.to_uppercase().is_in(["ADNIGO", "ADNI2"])
    not_done = (label == "not done") | (code == 4) | ((code == 3) & in_go_or_2)
    return records.set_aside(~pl.col("rgconduct") | not_done, "visit not made", variable="date")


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
        "REGISTRY",
        "the dates of visits",
        [["RGCONDCT", "RGSTATUS"], "EXAMDATE"],
        {_CONDUCTED: field("RGCONDCT"), _VISIT_TYPE: field("VISTYPE")},
        finish=_without_visits_not_made,
        are_visits=True,
        priority=1,
    ),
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
