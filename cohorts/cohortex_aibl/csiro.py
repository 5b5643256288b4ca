"""The export that CSIRO makes for an approved project: one wide row for each person and collection."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from cohortex import ColumnSpec, Layout, Records, Table, Variable, column

ID = "AIBL ID"
MISSING = "NI"
MONTHS_APART = 18
# The export has one set of columns for PiB and NAV4694, and does not say which was given.
TRACERS = {"PIB_NAV": "pib_or_nav4694", "Florbetapir": "florbetapir", "Flutemetamol": "flutemetamol"}

_field = partial(column, missing=MISSING)
_STATUS = {"Negative": False, "Positive": True}
_GRADES = _STATUS | dict.fromkeys(("Moderate", "High", "VeryHigh", "Very High"), True)
_OF_A_SCAN = ("amyloid_positive", "suvr", "pet_date")

_PET: dict[Any, ColumnSpec] = {
    variable: _field(f"Image.PET.Amyloid.{section}.{name}", codes=codes)
    for section, tracer in TRACERS.items()
    for variable, name, codes in (
        (Variable(f"{tracer}_amyloid_positive", "", kind="boolean"), "Status", _STATUS),
        (Variable(f"{tracer}_suvr", "", (0.3, 5)), "SUVR", {}),
        (Variable(f"{tracer}_pet_date", "", kind="date"), "ScanDate", {}),
    )
}


def _finished(records: Records, table: Table) -> Records:
    if "visit_id" not in records.frame.columns:
        months = MONTHS_APART * (pl.col("collection") - 1)
        records = records.derive(
            "visit_id", pl.when(months == 0).then(pl.lit("bl")).otherwise(pl.format("m{}", months))
        )
    kind = pl.col("classification").str.to_lowercase()
    complains = pl.when(kind.str.contains("memory complainer")).then(~kind.str.contains(r"\bnon\W*memory"))
    # The only dementia that this classification names is Alzheimer's.
    cause = pl.when(pl.col("diagnosis") == "dementia").then(pl.lit("ad"))
    return _with_scans(records.derive("memory_complaint", complains).derive("cause", cause))


def _with_scans(records: Records) -> Records:
    """Turn each tracer's columns into a scan. An only scan stays on its row, beside whatever the user maps to it."""
    keys = ["participant_id", "visit_id", "date", "file", "row"]
    scans, origins = [], dict(records.origins)
    for tracer in TRACERS.values():
        given = {name: f"{tracer}_{name}" for name in _OF_A_SCAN if f"{tracer}_{name}" in records.frame.columns}
        if given:
            made = records.frame.filter(pl.any_horizontal(pl.col(given.values()).is_not_null()))
            scans.append(made.select(*(key for key in keys if key in made.columns), **given, tracer=pl.lit(tracer)))
            origins |= {
                name: f"{made['file'].first()!s}: Image.PET.Amyloid, by tracer" for name in given if made.height
            }
    frame = records.frame
    if scans:
        every = pl.concat(scans, how="diagonal")
        alone = pl.col("row").is_unique()
        only = every.filter(alone).drop(keys[:-1], strict=False)
        frame = frame.join(only, on="row", how="left", maintain_order="left")
        frame = pl.concat([frame, every.filter(~alone)], how="diagonal")
    records = replace(records, frame=frame, origins=origins)

    statuses = [name for name in ("amyloid_positive", "graded_status") if name in frame.columns]
    if not statuses:
        return records
    records = records.derive("amyloid_positive", pl.coalesce(statuses), "the Status columns of Image.PET.Amyloid")
    judged = pl.col("tracer").is_not_null() & pl.col("amyloid_positive").is_not_null()
    return records.derive("pet_rule", pl.when(judged).then(pl.lit("AIBL's status")), "AIBL's status")


LAYOUT = Layout(
    "CSIRO export",
    "CVLT, IQCODE, amyloid status and education",
    [[ID, "AIBLID"], "Collection"],
    {
        Variable("collection", "", (1, 30), kind="integer"): "Collection",
        "date": _field("Progress Summary.Date of NP assessment"),
        "birth_date": _field("Demographic.YearMonthOfBirth"),
        "sex": _field("Demographic.Sex"),
        "apoe_genotype": _field("Demographic.ApoE genotype"),
        "education_years": _field("Demographic.Years of Education Exact"),
        "diagnosis": _field(
            "Neuropsych.Simple Classification", codes={"HC": "unimpaired", "MCIX": "mci", "AD": "dementia"}
        ),
        Variable("classification", "", kind="text"): _field("Neuropsych.Confirmed Classification"),
        "mmse": _field("Neuropsych.MMSE", "Neuropsych.MMSE total"),
        "cdr_global": _field("Neuropsych.CDR score"),
        "cdr_sum": _field("Neuropsych.CDR Sum of Boxes"),
        "cvlt_immediate": _field("Neuropsych.List A 1-5 RAW"),
        "cvlt_immediate_t": _field("Neuropsych.List A 1-5 T score"),
        "cvlt_short_delay": _field("Neuropsych.List A T6 Retention (RAW)"),
        "cvlt_short_delay_z": _field("Neuropsych.List A T6 Retention (Z score)"),
        "cvlt_long_delay": _field("Neuropsych.List A Delayed Recall (RAW)"),
        "cvlt_long_delay_z": _field("Neuropsych.List A Delayed Recall (Z score)"),
        "iqcode": _field("IQCode.TotalScore"),
        Variable("graded_status", "", kind="boolean"): _field("Image.PET.Amyloid.Status", codes=_GRADES),
        **_PET,
    },
    finish=_finished,
    are_visits=True,
)
