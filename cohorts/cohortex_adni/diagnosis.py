"""DXSUM: the stage of impairment and its cause."""

import polars as pl

from cohortex import Column, Layout, Records, Table, Variable
from cohortex_adni.fields import SITE, field, with_defaults

_STAGES = {1: "unimpaired", 2: "mci", 3: "dementia"}
# Codes 4 to 9 are conversions and reversions, and count as the stage arrived at.
_CHANGES = _STAGES | {4: "mci", 5: "dementia", 6: "dementia", 7: "unimpaired", 8: "mci", 9: "unimpaired"}
_DEMENTIA_CAUSE, _MCI_CAUSE, _ADNI1_STAGE = (
    Variable(name, "", kind="text") for name in ("dxddue", "dxmdue", "dxcurren")
)
_IS_AD, _IS_OTHER = (Variable(name, "", kind="boolean") for name in ("dxad", "dxothdem"))
_DEGENERATIVE_DEMENTIA, _DEGENERATIVE_MCI = (Variable(name, "", kind="boolean") for name in ("dxodes", "dxmothet"))

# Grouped as in NACC, where vascular injury counts as degenerative too.
_DEGENERATIVE = {
    1: "Fronto-temporal Dementia",
    2: "Parkinson's Disease",
    3: "Huntington's Disease",
    4: "Progressive Supranuclear Palsy",
    8: "Corticobasal Degeneration",
    9: "Vascular Dementia",
    10: "Prion-Associated Dementia",
    12: "Primary Progressive Aphasia",
    13: "Posterior Cortical Dysfunction",
}
_NOT_DEGENERATIVE = {5: "Alcohol-related Dementia", 6: "NPH", 7: "Major Depression", 11: "HIV", 14: "Other (specify)"}
# The R package writes the labels, and ADNI1's label for code 1 is "Frontal".
_IS_DEGENERATIVE = dict.fromkeys([*_DEGENERATIVE, *_DEGENERATIVE.values(), "Frontal"], True)
_IS_DEGENERATIVE |= dict.fromkeys([*_NOT_DEGENERATIVE, *_NOT_DEGENERATIVE.values()], False)


def _due_to(name: str, stage: str) -> Column:
    labels = {f"{stage} due to Alzheimer's disease": "ad", f"{stage} due to other etiology": "other"}
    return field(name, codes={1: "ad", 2: "other", **labels})


def _with_named_disease(cause: pl.Expr, is_degenerative: pl.Expr) -> pl.Expr:
    """Refine a cause other than Alzheimer's disease by the disease that the form names."""
    named = pl.when(is_degenerative).then(pl.lit("other_degenerative")).when(~is_degenerative).then(pl.lit("other"))
    return pl.when(cause == "ad").then(cause).otherwise(pl.coalesce(named, cause))


def _with_cause(records: Records, table: Table) -> Records:
    records = with_defaults(records, _DEMENTIA_CAUSE, _MCI_CAUSE, _ADNI1_STAGE, _IS_AD, _IS_OTHER)
    records = with_defaults(records, _DEGENERATIVE_DEMENTIA, _DEGENERATIVE_MCI)
    in_adni1 = (
        pl.when("dxad")
        .then(pl.lit("ad"))
        .when("dxothdem")
        .then(pl.lit("other"))
        .when(pl.col("dxcurren").str.contains(r"^(3(\.0+)?|AD)$"))
        .then(pl.lit("ad"))
    )
    of_dementia = _with_named_disease(pl.coalesce("dxddue", in_adni1), pl.col("dxodes"))
    of_mci = _with_named_disease(pl.col("dxmdue"), pl.col("dxmothet"))
    stage = pl.col("diagnosis")
    cause = pl.when(stage == "dementia").then(of_dementia).when(stage == "mci").then(of_mci)
    return records.derive("cause", cause).derive("site", SITE)


LAYOUT = Layout(
    "DXSUM",
    "diagnosis and cause",
    [["DIAGNOSIS", "DXCHANGE", "DXCURREN"], ["VISCODE", "VISCODE2"]],
    {
        "diagnosis": [
            field("DIAGNOSIS", codes=_STAGES),
            field("DXCHANGE", codes=_CHANGES),
            field("DXCURREN", codes={**_STAGES, "NL": "unimpaired", "AD": "dementia"}),
        ],
        _DEMENTIA_CAUSE: _due_to("DXDDUE", "Dementia"),
        _MCI_CAUSE: _due_to("DXMDUE", "MCI"),
        _DEGENERATIVE_DEMENTIA: field("DXODES", codes=_IS_DEGENERATIVE),
        _DEGENERATIVE_MCI: field("DXMOTHET", codes=_IS_DEGENERATIVE),
        _ADNI1_STAGE: field("DXCURREN"),
        _IS_AD: field("DXAD"),
        _IS_OTHER: field("DXOTHDEM"),
    },
    finish=_with_cause,
    are_visits=True,
)
