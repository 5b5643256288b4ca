"""UC Berkeley's amyloid PET tables."""

import polars as pl

from cohortex import Column, Layout, Records, Table, Variable, column
from cohortex_adni.fields import field, with_defaults

# With the whole cerebellum as the reference.
CUT_OFFS = {"florbetapir": 1.11, "florbetaben": 1.08}

_TRACERS = {"FBP": "florbetapir", "FBB": "florbetaben", "NAV": "nav4694", "PIB": "pib"}
_FAILED = Variable("qc_flag", "", kind="boolean")
_FAILURES = dict.fromkeys((-2, 0, "cannot be processed", "fail"), True)
_FAILURES |= dict.fromkeys((-1, 1, 2, "not assessed", "partial pass", "pass"), False)


def _without_failures(records: Records, table: Table) -> Records:
    records = with_defaults(records, _FAILED)
    return records.set_aside(pl.col("qc_flag"), "failed quality control", detail="qc_flag is 0 or -2")


def _single_tracer(name: str, tracer: str) -> Layout:
    flag = f"SUMMARYSUVR_WHOLECEREBNORM_{CUT_OFFS[tracer]}CUTOFF"
    columns = {
        "tracer": Column(value=tracer),
        "suvr": field("SUMMARYSUVR_WHOLECEREBNORM"),
        "amyloid_positive": field(flag),
        "pet_rule": Column(value=f"ADNI's flag: SUVR cut-off {CUT_OFFS[tracer]}, whole cerebellum"),
    }
    return Layout(name, "", [flag], columns)


LAYOUTS = (
    Layout(
        "UCBERKELEY_AMY_6MM",
        "amyloid PET",
        ["TRACER", ["AMYLOID_STATUS", "CENTILOIDS"]],
        {
            "tracer": field("TRACER", codes=_TRACERS),
            "suvr": field("SUMMARY_SUVR"),
            "centiloid": "CENTILOIDS",
            "amyloid_positive": field("AMYLOID_STATUS"),
            "pet_rule": Column(value="ADNI's AMYLOID_STATUS, whole cerebellum"),
            _FAILED: column("qc_flag", codes=_FAILURES),
        },
        finish=_without_failures,
        priority=1,
    ),
    _single_tracer("UCBERKELEYAV45", "florbetapir"),
    _single_tracer("UCBERKELEYFBB", "florbetaben"),
)
