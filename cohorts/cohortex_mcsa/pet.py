"""The PiB scans, which share their rows with the visits."""

import polars as pl

from cohortex import Records

# As in Maserejian et al. 2019.
PAPER_CUT_OFF = 1.42
_RESULTS = ("suvr", "centiloid", "amyloid_positive")


def judged_by_suvr(records: Records) -> Records:
    rule = f"SUVR > {PAPER_CUT_OFF}"
    return records.drop("amyloid_positive").derive("amyloid_positive", pl.col("suvr") > PAPER_CUT_OFF, rule)


def with_scans(records: Records, rule: str) -> Records:
    """Make a PET scan of each row that has a result. An imaging date alone may be an MRI's."""
    has = records.frame.columns
    if not (results := [name for name in _RESULTS if name in has]):
        return records.drop("pet_date", "tracer", "pet_rule")
    scanned = pl.any_horizontal(pl.col(results).is_not_null())
    if "tracer" not in has:
        records = records.derive("tracer", pl.when(scanned).then(pl.lit("pib")), "the constant pib")
    if "pet_rule" not in has:
        records = records.derive("pet_rule", pl.when(pl.col("amyloid_positive").is_not_null()).then(pl.lit(rule)))
    return records.with_columns(**{name: pl.when(scanned).then(name) for name in ("pet_date", "tracer") if name in has})
