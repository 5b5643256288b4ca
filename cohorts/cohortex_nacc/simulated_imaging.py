"""Invented MRI and PET scans, under the column names of freeze 72."""

import numpy as np
import polars as pl

from cohortex_nacc.mri import PHC_NAMES, SCAN_NAMES
from cohortex_nacc.pet import TRACERS

_SCAN_ERA = pl.col("date").dt.year() >= 2021


def mri_tables(visits: pl.DataFrame, random: np.random.Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the ADSP-PHC and SCAN tables. Of the recent scans, some are in SCAN alone and some in both."""
    scans = _scanned(visits, random, at_first=1.0, later=0.2)
    failed = pl.Series(random.random(scans.height) < 0.005)
    scans = scans.with_columns(
        volume_entorhinal_lh=pl.when(failed).then(0).otherwise("volume_entorhinal_lh"),
        in_phc=~_SCAN_ERA | pl.Series(random.random(scans.height) < 0.6),
    )
    phc = scans.filter("in_phc").select(
        "NACCID",
        "NACCVNUM",
        PHC_Age_T1_FS=(pl.col("age") + pl.col("gap") / 365.25).round(2),
        ScanID="image",
        Scan_Date="scan_date",
        FieldSgth=pl.when(pl.col("date").dt.year() < 2010).then(1.5).otherwise(3.0),
        **{f"{name}_combat": (pl.col(feature) * 1.03).round(3) for feature, name in PHC_NAMES.items()},
        **{name: pl.col(feature) for feature, name in PHC_NAMES.items()},
    )
    scan = scans.filter(_SCAN_ERA).select(
        "NACCID",
        "NACCADC",
        SCANDT="scan_date",
        LONI_IMAGE_T1="image",
        FREESURFER_VERSION=pl.lit("7.4.1"),
        LEFT_HIPPO=(pl.col("volume_hippocampus_lh") * 0.00085).round(3),
        RIGHT_HIPPO=(pl.col("volume_hippocampus_rh") * 0.00085).round(3),
        **{name: pl.col(feature) for feature, name in SCAN_NAMES.items()},
    )
    return phc, scan


def pet_table(visits: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Return the amyloid PET table, in which a few scans are also listed as they were first processed."""
    scans = _scanned(visits.filter(_SCAN_ERA), random, at_first=0.7, later=0.3)
    pet = scans.select(
        "NACCID",
        "NACCADC",
        SCANDATE="scan_date",
        PROCESSDATE=pl.col("scan_date") + pl.duration(days=90),
        TRACER=pl.Series(random.choice(list(TRACERS), scans.height), dtype=pl.Float64),
        AMYLOID_STATUS=pl.col("amyloid_positive").cast(pl.Float64),
        CENTILOIDS="centiloid",
        GAAIN_SUMMARY_SUVR=(1.01 + pl.col("centiloid") / 160).round(3),
    )
    earlier = pet.gather_every(25).with_columns(pl.col("PROCESSDATE") - pl.duration(days=60), pl.col("CENTILOIDS") + 3)
    return pl.concat([pet, earlier])


def _scanned(visits: pl.DataFrame, random: np.random.Generator, *, at_first: float, later: float) -> pl.DataFrame:
    """Choose the visits that have a scan, and date it some weeks away."""
    scans = visits.filter(random.random(visits.height) < np.where(visits["visit"] == 0, at_first, later))
    gap = pl.lit(pl.Series(random.integers(-45, 90, scans.height)))
    return scans.with_columns(
        gap=gap,
        scan_date=pl.col("date") + pl.duration(days=gap),
        image=pl.format("I{}", pl.int_range(pl.len()) + 9_000_000),
    )
