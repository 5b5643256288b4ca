"""The two FreeSurfer tables: ADSP-PHC (Desikan) and SCAN (DKT)."""

from functools import partial

import polars as pl

from cohortex import FREESURFER_NAMES, Column, Layout, Records, Table, Ways, column
from cohortex_nacc.uds import NOT_COLLECTED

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


def _measured(names: dict[str, str], atlas: str) -> dict[str, Ways]:
    features = {feature: column(name, missing=NOT_COLLECTED) for feature, name in names.items()}
    return {"pipeline": Column(value="freesurfer"), "atlas": Column(value=atlas), **features}


def _finish(source: str, records: Records, table: Table) -> Records:
    absent = [name for name in ("scan_id", "scan_date", "visit_id") if name not in records.frame.columns]
    records = records.with_columns(
        **{name: pl.lit(None, pl.Date if name == "scan_date" else pl.String) for name in absent}
    )
    # One image can be in both tables. Under one name, its Desikan and DKT measures would be merged.
    unnamed = pl.concat_str("participant_id", pl.coalesce("scan_date", "visit_id"), separator="_", ignore_nulls=True)
    return records.with_columns(
        scan_id=pl.format(source + "_{}", pl.coalesce("scan_id", unnamed)),
        # A visit number says nothing of how far away that visit is, so a date is preferred.
        visit_id=pl.when(pl.col("scan_date").is_null()).then("visit_id"),
    )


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
    finish=partial(_finish, "phc"),
    priority=1,
)
SCAN = Layout(
    "SCAN MRI",
    "143 brain features on the DKT atlas",
    marks=[SCAN_NAMES["thickness_entorhinal_lh"]],
    columns={
        "scan_id": "LONI_IMAGE_T1",
        "scan_date": "SCANDT",
        "site": "NACCADC",
        "pipeline_version": "FREESURFER_VERSION",
        **_measured(SCAN_NAMES, "dkt"),
    },
    finish=partial(_finish, "scan"),
)
