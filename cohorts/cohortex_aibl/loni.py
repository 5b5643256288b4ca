"""The tables that LONI's archive holds of AIBL. They borrow ADNI's names and codes."""

from functools import partial
from typing import Any

import polars as pl

from cohortex import Column, ColumnSpec, Layout, Records, Table, Variable, column

MISSING = (-4, -1)
TRACERS = {"pibmeta": "pib", "av45meta": "florbetapir", "flutemeta": "flutemetamol", "navmeta": "nav4694"}

_field = partial(column, missing=MISSING)
KEYS: dict[Any, ColumnSpec] = {"visit_id": _field("VISCODE"), "date": _field("EXAMDATE")}
_SITE: dict[Any, ColumnSpec] = {"site": _field("SITEID")}


# 5 is a dementia other than Alzheimer's. The stage of 4, Parkinson's disease, and the meaning of 7 are not known.
_STAGES = {1: "unimpaired", 2: "mci", 3: "dementia", 5: "dementia"}
_OTHER_DEMENTIA = Variable("dxothdem", "", kind="boolean")


def _with_flagged_dementia(records: Records, table: Table) -> Records:
    """Count the flag for another dementia where DXCURREN gives no stage."""
    is_flagged = pl.col("diagnosis").is_null() & pl.col("dxothdem")
    records = records.derive("cause", pl.when(is_flagged).then(pl.lit("other")).otherwise("cause"))
    return records.derive("diagnosis", pl.when(is_flagged).then(pl.lit("dementia")).otherwise("diagnosis"))


def _only_scans_made(records: Records, table: Table) -> Records:
    """A form is filed for a scan that was missed, too."""
    made = pl.col("date").is_not_null()
    if "conducted" in records.frame.columns:
        made = pl.coalesce("conducted", made)
    return records.set_aside(~made, "scan not made")


def _acquisition(name: str, columns: dict[Any, ColumnSpec], free_text: str | None = None) -> Layout:
    """These forms share their columns, so they go by their files' names."""
    conducted = {Variable("conducted", "", kind="boolean"): _field("PBCONDCT", "MMCONDCT")}
    return Layout(
        name,
        "",
        ["EXAMDATE"],
        _SITE | columns | conducted,
        file_pattern=name,
        finish=_only_scans_made,
        free_text=free_text,
    )


def _test(name: str, gives: str, mark: ColumnSpec, **columns: ColumnSpec) -> Layout:
    # The priority dates a visit by its tests before its scans.
    return Layout(name, gives, [mark], _SITE | columns, priority=1)


LAYOUTS = (
    Layout(
        "ptdemog",
        "sex and year of birth",
        ["PTGENDER"],
        {"sex": _field("PTGENDER", codes={1: "male", 2: "female"}), "birth_date": _field("PTDOB")},
    ),
    Layout(
        "pdxconv",
        "diagnosis",
        ["DXCURREN"],
        {
            **_SITE,
            "diagnosis": _field("DXCURREN", codes=_STAGES),
            "cause": column("DXCURREN", codes={3: "ad", 5: "other"}, missing=(*MISSING, 1, 2, 4, 7)),
            _OTHER_DEMENTIA: _field("DXOTHDEM"),
        },
        finish=_with_flagged_dementia,
        are_visits=True,
        priority=2,
    ),
    Layout(
        "apoeres",
        "APOE genotype",
        ["APGEN1", "APGEN2"],
        {"apoe_genotype": Column(expr="APGEN1 * 10 + APGEN2", missing=MISSING, valid=(2, 4))},
    ),
    _test("mmse", "MMSE", "MMSCORE", mmse=_field("MMSCORE")),
    _test("cdr", "global CDR", "CDGLOBAL", cdr_global=_field("CDGLOBAL")),
    _test(
        "neurobat",
        "Logical Memory",
        ["LIMMTOTAL", "LDELTOTAL"],
        logical_memory_immediate=_field("LIMMTOTAL"),
        logical_memory_delayed=_field("LDELTOTAL"),
    ),
    Layout("labdata", "cholesterol", ["RCT20"], {"cholesterol_mmol_l": _field("RCT20", unit="mg/dL")}),
    *(_acquisition(name, {"tracer": Column(value=tracer)}, "PBMATTEN") for name, tracer in TRACERS.items()),
    _acquisition("mrimeta", {}),
    _acquisition("mri3meta", {}),
)
