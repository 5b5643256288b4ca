"""The FreeSurfer tables: ADSP-PHC (Desikan), and SCAN and CLARiTI (DKT)."""

from dataclasses import replace

import polars as pl

from cohortex import FREESURFER_NAMES, Column, ColumnSpec, Layout, Records, Table, column
from cohortex_nacc.uds import NOT_COLLECTED

# From freeze 74 CLARiTI's scans are in SCAN's files, named scan_clariti. Before that they had files of their own.
CLARITI_FILE = r"(?<!scan_)clariti"
_NOT_IN_DKT = ("bankssts", "frontalpole", "temporalpole")


def _as_phc(names: tuple[str, ...]) -> str:
    """Spell a feature as FreeSurfer 6 does, with underscores for hyphens."""
    return next((name for name in names if name.endswith("-Proper")), names[0]).replace("-", "_")


PHC_NAMES = {feature: _as_phc(names) for feature, names in FREESURFER_NAMES.items()}
SCAN_NAMES = {
    feature: name.replace("_thickness", "_avgth").replace("_volume", "_gvol").upper()
    for feature, name in PHC_NAMES.items()
    if not any(region in feature for region in _NOT_IN_DKT)
}


def _measured(names: dict[str, str], atlas: str) -> dict[str, ColumnSpec]:
    features = {feature: column(name, missing=NOT_COLLECTED) for feature, name in names.items()}
    return {"pipeline": Column(value="freesurfer"), "atlas": Column(value=atlas), **features}


def _by_date_if_dated(records: Records, table: Table) -> Records:
    """A visit number says nothing of how far away that visit is, so a date is preferred."""
    return records.derive("visit_id", pl.when(pl.col("scan_date").is_null()).then("visit_id"), "NACCVNUM, if undated")


PHC = Layout(
    "ADSP-PHC FreeSurfer",
    "the 155 brain features of the AD score",
    marks=[PHC_NAMES["thickness_entorhinal_lh"]],
    columns={
        "scan_id": [column("ScanID"), column("LONIUID")],
        "scan_date": "Scan_Date",
        "visit_id": column("NACCVNUM", missing=NOT_COLLECTED),
        "scan_age": "PHC_Age_T1_FS",
        "field_strength_t": "FieldSgth",
        **_measured(PHC_NAMES, "desikan"),
    },
    finish=_by_date_if_dated,
    priority=1,
)
SCAN = Layout(
    "SCAN MRI",
    "143 brain features on the DKT atlas",
    marks=[["LH_ENTORHINAL_AVGTH", "LHENTORHINALAVGTH"]],
    columns={
        "scan_id": "LONI_IMAGE_T1",
        "scan_date": "SCANDT",
        "site": "NACCADC",
        "pipeline_version": "FREESURFER_VERSION",
        **_measured(SCAN_NAMES, "dkt"),
    },
)
CLARITI = replace(SCAN, name="CLARiTI MRI", gives="", file_pattern=CLARITI_FILE, priority=-1)
# SCAN and CLARiTI share a pipeline, so an image that both list is one scan.
_PREFIXES = {PHC.name: "phc", SCAN.name: "scan", CLARITI.name: "scan"}


def with_scan_ids(records: Records, layout: str) -> Records:
    """Name each scan after its table. Under one name, an image's Desikan and DKT measures would be merged."""
    if layout not in _PREFIXES:
        return records
    has = records.frame.columns
    made_up = pl.concat_str(
        [name for name in ("participant_id", "scan_date", "visit_id") if name in has], separator="_", ignore_nulls=True
    )
    own = pl.coalesce("scan_id", made_up) if "scan_id" in has else made_up
    return records.with_columns(scan_id=pl.format(_PREFIXES[layout] + "_{}", own))
