"""UCSF's cross-sectional FreeSurfer tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from cohortex import BRAIN_FEATURES, Column, ColumnSpec, Layout, Records, Table, Variable
from cohortex_adni.fields import PERSON, field, with_defaults

# UCSF's number for each structure on the left. The right is 59 higher, except for the insula, which was added later.
_CORTEX = {
    "bankssts": 13, "caudalanteriorcingulate": 14, "caudalmiddlefrontal": 15, "cuneus": 23, "entorhinal": 24,
    "frontalpole": 25, "fusiform": 26, "inferiorparietal": 31, "inferiortemporal": 32, "isthmuscingulate": 34,
    "lateraloccipital": 35, "lateralorbitofrontal": 36, "lingual": 38, "medialorbitofrontal": 39,
    "middletemporal": 40, "paracentral": 43, "parahippocampal": 44, "parsopercularis": 45, "parsorbitalis": 46,
    "parstriangularis": 47, "pericalcarine": 48, "postcentral": 49, "posteriorcingulate": 50, "precentral": 51,
    "precuneus": 52, "rostralanteriorcingulate": 54, "rostralmiddlefrontal": 55, "superiorfrontal": 56,
    "superiorparietal": 57, "superiortemporal": 58, "supramarginal": 59, "temporalpole": 60,
    "transversetemporal": 62, "insula": 129,
}  # fmt: skip
_SUBCORTEX = {
    "accumbens": 11, "amygdala": 12, "caudate": 16, "cerebellum_cortex": 17, "cerebellum_white_matter": 18,
    "hippocampus": 29, "pallidum": 42, "putamen": 53, "thalamus": 61,
}  # fmt: skip
_MEASURES = (("thickness", _CORTEX, "TA"), ("volume", _CORTEX, "CV"), ("volume", _SUBCORTEX, "SV"))

CODES = {
    f"{measure}_{region}_{side}": f"ST{number}{suffix}"
    for measure, regions, suffix in _MEASURES
    for region, left in regions.items()
    for side, number in {"lh": left, "rh": 130 if region == "insula" else left + 59}.items()
} | {"volume_brainstem": "ST1SV", "etiv": "ST10CV"}

_IMAGE = Variable("imageuid", "", kind="identifier")
_RUN_DATE = Variable("rundate", "", kind="date")
_RATING = Variable("overallqc", "", kind="category", categories=("pass", "partial", "hippocampus only", "fail"))
# What each regional rating covers, on both sides, by ADNI's dictionary. HIPPOQC does not list the hippocampus itself,
# and the other ratings (CWMQC, VENTQC, LHIPQC and RHIPQC) cover none of the features.
_RATED_REGIONS = {
    "tempqc": ("temporalpole", "fusiform", "superiortemporal", "middletemporal", "inferiortemporal"),
    "frontqc": (
        "frontalpole", "precentral", "superiorfrontal", "caudalmiddlefrontal", "rostralmiddlefrontal",
        "medialorbitofrontal",
    ),
    "parqc": ("postcentral", "paracentral", "supramarginal", "superiorparietal", "inferiorparietal"),
    "occqc": ("lingual", "lateraloccipital", "pericalcarine", "cuneus"),
    "insulaqc": ("insula",),
    "bgqc": ("putamen", "caudate", "pallidum"),
    "hippoqc": ("fusiform", "entorhinal", "parahippocampal", "amygdala"),
}  # fmt: skip


def _as_scans(name: str, records: Records, table: Table) -> Records:
    records = with_defaults(records, _IMAGE, _RUN_DATE, _RATING)
    rating = pl.col("overallqc")
    # One image appears in several tables, so its number alone would merge measurements of different versions.
    image = pl.coalesce("imageuid", pl.format("row{}", "row"))
    records = records.derive("scan_id", pl.format(name + "_{}", image))
    records = records.derive("qc", rating.replace("hippocampus only", "partial"))

    merit = rating.replace_strict({"pass": 4, "partial": 2, "hippocampus only": 1, "fail": 0}, default=3)
    rank = pl.struct(merit, "rundate").rank("dense", descending=True).over(PERSON, "scan_id")
    records = records.set_aside(rank > 1, "superseded", detail="the image has a better rated or later run")
    return _without_failed_regions(records)


def _without_failed_regions(records: Records) -> Records:
    """Set aside the regions that a rater failed. Some tables blank them, and others keep their numbers."""
    beyond_hippocampus = [name for name in BRAIN_FEATURES if not name.startswith("volume_hippocampus")]
    failures = [("Hippocampus Only", pl.col("overallqc") == "hippocampus only", beyond_hippocampus)]
    for rating, regions in _RATED_REGIONS.items():
        if rating in records.frame.columns:
            covered = [name for name in BRAIN_FEATURES if name.split("_")[1] in regions]
            failures.append((f"{rating.upper()} is Fail", pl.col(rating) == "fail", covered))

    for detail, failed, features in failures:
        failed_rows = records.frame.filter(failed)
        for feature in features:
            if feature in failed_rows.columns and failed_rows[feature].count():
                records = records.set_aside(failed, "failed quality control", variable=feature, detail=detail)
    return records


def _layout(
    name: str, mark: str, not_with: Sequence[str], version: ColumnSpec, strength: ColumnSpec, priority: int
) -> Layout:
    columns: dict[Any, ColumnSpec] = {
        **{variable: field(code) for variable, code in CODES.items()},
        "pipeline": Column(value="freesurfer"),
        "pipeline_version": version,
        "atlas": Column(value="desikan"),
        _IMAGE: field("IMAGEUID"),
        _RUN_DATE: field("RUNDATE"),
        _RATING: field("OVERALLQC"),
        **{replace(_RATING, name=rating): field(rating) for rating in _RATED_REGIONS},
    }
    if strength:
        columns["field_strength_t"] = strength
    gives = "MRI measures for all phases" if name == "UCSFFSX7" else ""
    marks = [mark, [CODES["volume_hippocampus_lh"], CODES["etiv"]]]
    return Layout(name, gives, marks, columns, not_with, finish=partial(_as_scans, name), priority=priority)


_STRENGTH = field("FIELD_STRENGTH", "FLDSTRENG", pattern=r"^\d+(?:\.\d+)?")
_3T = Column(value=3)

LAYOUTS = (
    _layout("UCSFFSX7", "FSVER", [], "FSVER", _STRENGTH, priority=4),
    _layout("UCSFFSX6", "HIPPOQC", ["FSVER"], Column(value="6.0"), _3T, priority=3),
    _layout("UCSFFSX51", "IMAGETYPE", ["FSVER", "HIPPOQC"], Column(value="5.1"), (), priority=2),
    _layout("UCSFFSX51_ADNI1_3T", "LHIPQC", ["FSVER", "IMAGETYPE"], Column(value="5.1"), _3T, priority=1),
    _layout("UCSFFSX", "FLDSTRENG", ["FSVER", "HIPPOQC", "LHIPQC"], Column(value="4.3"), _STRENGTH, priority=0),
)
