"""Correct a cohort's brain features, site by site, to those that a model was trained on."""

import numpy as np
import polars as pl

from cohortex.errors import ModelError
from cohortex.scoring.combat import FEWEST_PEOPLE, SiteEffect, SiteReference
from cohortex.scoring.rows import KEYS, CohortRows
from cohortex.scoring.sample import Sample, lacking
from cohortex.scoring.splits import FOLDS, fold_by_id
from cohortex.wording import preview

NOT_CORRECTED = "not corrected"
"""The column of the corrected scans that says why one could not be."""
_BATCH = ("site", "pipeline", "atlas")


def correct_sites(
    cohort: CohortRows, reference: SiteReference | None, sample: Sample
) -> tuple[CohortRows, pl.DataFrame]:
    """Return the cohort with corrected scans, and those scans' features as a table.

    Each site, pipeline and atlas is corrected on its own. People are dealt into folds by their id, and each fold is
    corrected with the reference people of the others, so nobody's own scan or diagnosis helps to correct it.
    """
    if reference is None:
        raise ModelError(
            f"site_correction needs a model of brain features, trained on {FEWEST_PEOPLE} or more unimpaired people."
        )
    if absent := lacking([*sample.variables, *reference.covariates], cohort.measured):
        raise ModelError(
            f"Correcting {cohort.name} needs {preview(absent)}. "
            f'If everyone in it is unimpaired, say so with site_correction.{cohort.name} = "true".'
        )
    names = [*reference.features, *reference.covariates, *_BATCH, "scan_id", "qc", *sample.variables]
    scans = cohort.select(names, at_scan=True).drop_nulls("scan_id").collect()
    is_usable = pl.all_horizontal(
        pl.col("qc").ne_missing("fail"), *(pl.col(name).is_not_null() for name in reference.covariates)
    )
    scans = scans.with_columns(fold=fold_by_id(scans["participant_id"]))

    parts = []
    for batch in scans.partition_by(_BATCH):
        people = batch.filter(sample.is_chosen_among(sample.includes & is_usable))
        parts += [
            _corrected(rows, people.filter(pl.col("fold") != fold), reference)
            for (fold,), rows in batch.partition_by("fold", as_dict=True).items()
        ]
    corrected = pl.concat(parts) if parts else pl.DataFrame()
    if not parts or not corrected[NOT_CORRECTED].has_nulls():
        raise ModelError(
            f"No site of {cohort.name} has enough reference people ({sample.where}) for site_correction. "
            f"Each needs about {FEWEST_PEOPLE * FOLDS // (FOLDS - 1) + 5}."
        )
    table = cohort.tables["scans"].drop(reference.features, strict=False).join(corrected.lazy(), on=[*KEYS, "scan_id"])
    stored = corrected.filter(pl.col(NOT_CORRECTED).is_null()).drop(NOT_CORRECTED).sort(KEYS)
    return cohort.with_table("scans", table), stored


def _corrected(rows: pl.DataFrame, people: pl.DataFrame, reference: SiteReference) -> pl.DataFrame:
    is_enough = people.height >= FEWEST_PEOPLE
    values = np.full((rows.height, len(reference.features)), np.nan)
    if is_enough:
        values = reference.corrected(rows, SiteEffect.estimate(reference.standardised(people)))
    why = None if is_enough else "too few reference people to correct its site"
    features = pl.DataFrame(values, reference.features, orient="row").fill_nan(None)
    return rows.select(*KEYS, "scan_id").hstack(features).with_columns(pl.lit(why, pl.String).alias(NOT_CORRECTED))
