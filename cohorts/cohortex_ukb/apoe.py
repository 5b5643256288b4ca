"""APOE, which no field holds: from a table of genotypes or counts, or from PLINK's dosages of two variants."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl

from cohortex import Column, ColumnSpec, Records, Table, Variable, column

_GENOTYPES = {"00": "3/3", "01": "3/4", "02": "4/4", "10": "2/3", "11": "2/4", "20": "2/2"}
# PLINK calls a genotype from an imputed dosage that is this near to a whole number.
_FURTHEST_FROM_A_CALL = 0.1 + 1e-9


def _dosage(variant: str, counted: str, other: str) -> dict[Variable, Column]:
    """PLINK names a column after the allele that it counts, which may be either."""
    name = f"{variant}_{counted}"
    return {Variable(f"apoe_{name.lower()}", "An allele's dosage", (0, 2)): column(name, f"{name}(/{other})")}


_DOSAGES = {
    **_dosage("rs429358", "C", "T"),
    **_dosage("rs429358", "T", "C"),
    **_dosage("rs7412", "T", "C"),
    **_dosage("rs7412", "C", "T"),
}
_APOE: dict[Any, ColumnSpec] = {
    "apoe_genotype": column("apoe_genotype", "apoe", "genotype"),
    "apoe4_count": column("apoe4_count", "apoe_e4_count", "e4_count"),
    "apoe4_carrier": column("apoe4_carrier", "apoe_e4_carrier"),
}


def apoe_columns(mapped_by_user: Collection[str]) -> dict[Any, ColumnSpec]:
    """Return the ways to APOE that the user's own mappings leave open."""
    named = {name: ways for name, ways in _APOE.items() if name not in mapped_by_user}
    if "apoe4_count" not in mapped_by_user:
        return named | _DOSAGES
    return named | {dosage: way for dosage, way in _DOSAGES.items() if "rs7412" in dosage.name}


def read_side_table(table: Table, mapping: dict[Any, ColumnSpec]) -> Records:
    """Read a table that is no export, and call APOE from any dosages that the mapping includes."""
    records = table.records(mapping, are_visits=False)
    records = _with_allele_count(records, "apoe4_count", "apoe_rs429358_c", "apoe_rs429358_t")
    records = _with_allele_count(records, "e2_count", "apoe_rs7412_t", "apoe_rs7412_c")
    if "apoe_genotype" not in mapping:
        counts = pl.format("{}{}", pl.col("e2_count"), pl.col("apoe4_count"))
        records = records.derive("apoe_genotype", counts.replace_strict(_GENOTYPES, default=None))
    variable = (
        pl.col("variable").str.replace("apoe_rs429358_.", "apoe4_count").str.replace("apoe_rs7412_.", "apoe_genotype")
    )
    named = records.findings.with_columns(variable)
    return replace(records.drop("e2_count", *(dosage.name for dosage in _DOSAGES)), findings=named)


def _with_allele_count(records: Records, name: str, wanted: str, other: str) -> Records:
    """Count an allele from its own dosage or from that of the variant's other allele, unless a column counts it."""
    for dosage, count in {wanted: pl.col(wanted), other: 2 - pl.col(other)}.items():
        if dosage in records.frame.columns:
            is_unclear = (count - count.round()).abs() > _FURTHEST_FROM_A_CALL
            detail = "the dosage is not within 0.1 of a whole number"
            records = records.set_aside(is_unclear, "uncertain genotype", variable=dosage, detail=detail)
            called = count.round().cast(pl.Int64)
            records = records.derive(name, pl.coalesce(name, called) if name in records.frame.columns else called)
    return records
