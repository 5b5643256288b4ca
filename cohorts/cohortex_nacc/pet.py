"""Amyloid PET, from the `amyloidpetgaain` tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from cohortex import Column, ColumnSpec, Layout, Records, Table, Variable, column
from cohortex_nacc.mri import CLARITI_FILE
from cohortex_nacc.uds import NOT_COLLECTED

TRACERS = {2: "pib", 3: "florbetapir", 4: "florbetaben", 5: "nav4694", 10: "flutemetamol"}
_PROCESSED = Variable("processing_date", "When the scan was processed", kind="date")
# As in ADSP-PHC's dictionary of the same columns: 0 fail, 1 pass, 2 pending.
_FAILED = {name: Variable(name.lower(), "Failed its rating", kind="boolean") for name in ("QC_IMAGE", "QC_TIMING")}

_COLUMNS: dict[Any, ColumnSpec] = {
    "pet_date": "SCANDATE",
    "tracer": column("TRACER", codes=TRACERS, missing=(NOT_COLLECTED, 99)),
    "suvr": column("GAAIN_SUMMARY_SUVR", missing=NOT_COLLECTED),
    # Here -4 is a measurement.
    "centiloid": "CENTILOIDS",
    "amyloid_positive": column("AMYLOID_STATUS", missing=(NOT_COLLECTED, 9)),
    _PROCESSED: "PROCESSDATE",
    **{
        failed: column(name, codes={0: True, 1: False, 2: False}, missing=NOT_COLLECTED)
        for name, failed in _FAILED.items()
    },
}


def pet_layouts(own_status: Sequence[Column] | None) -> list[Layout]:
    """Return the PET tables. `own_status` is the study's mapping of `amyloid_positive`, if it has one."""
    scan = Layout(
        "SCAN amyloid PET",
        "amyloid status, SUVR and centiloids",
        marks=["TRACER", ["GAAIN_SUMMARY_SUVR", "CENTILOIDS"]],
        columns=_COLUMNS,
        finish=partial(_finish, own_status),
        priority=1,
    )
    # Other projects' scans come in files with the same columns, which are not older downloads of SCAN's.
    legacy = replace(scan, name="Mixed-protocol amyloid PET", gives="", priority=0)
    return [
        replace(legacy, file_pattern="_mp_"),
        replace(legacy, marks=[*scan.marks, "CL_FAIL"]),
        replace(legacy, name="CLARiTI amyloid PET", file_pattern=CLARITI_FILE),
        scan,
    ]


def _finish(own_status: Sequence[Column] | None, records: Records, table: Table) -> Records:
    if {"pet_date", _PROCESSED.name} <= set(records.frame.columns):
        processed = pl.col(_PROCESSED.name)
        outdated = pl.col("pet_date").is_not_null() & (processed < processed.max().over("participant_id", "pet_date"))
        records = records.set_aside(outdated, "superseded", detail="the scan was processed again later")
    for name, failed in _FAILED.items():
        if failed.name in records.frame.columns:
            records = records.set_aside(pl.col(failed.name), "failed quality control", detail=f"{name} is 0")
    if own_status is not None and not table.has(own_status):
        return records
    rule = "NACC's AMYLOID_STATUS" if own_status is None else records.origins["amyloid_positive"].partition(": ")[2]
    return records.derive("pet_rule", pl.when(pl.col("amyloid_positive").is_not_null()).then(pl.lit(rule)))
