"""Find a model's training people in another cohort. Cohorts reuse each other's ids, so an id alone is no proof."""

import polars as pl

from cohortex.scoring.card import Card
from cohortex.scoring.rows import CohortRows

_PERSON = "participant_id"
# So many equal measurements identify a scan, whatever it is called.
_IDENTIFYING_INPUTS = 10
_FEWEST_SHARED_IDS = 10
_SAME_SEX, _CORRELATED = 0.9, 0.8


def shares_ids(training: CohortRows, cohort: CohortRows) -> bool:
    """Tell whether an id means the same person in both: the people of one id are then alike in sex, and age or eTIV."""
    if cohort.source and cohort.source == training.source:
        return True
    theirs, ours = (
        rows.select(["sex", "age", "etiv"])
        .sort("visit_number")
        .group_by(_PERSON)
        .agg(pl.col("sex", "age", "etiv").first(ignore_nulls=True))
        for rows in (training, cohort)
    )
    pairs = theirs.join(ours, on=_PERSON).collect()
    if pairs.select((pl.col("sex") == pl.col("sex_right")).mean() < _SAME_SEX).item():
        return False
    known = (pairs.select(name, f"{name}_right").drop_nulls() for name in ("age", "etiv"))
    return any(
        each.height >= _FEWEST_SHARED_IDS and each.select(pl.corr(pl.nth(0), pl.nth(1))).item() > _CORRELATED
        for each in known
    )


def twins(card: Card, training: CohortRows, people: pl.LazyFrame, cohort: CohortRows) -> pl.LazyFrame:
    """Return the `role` of those whose inputs equal a training person's, as when both cohorts are cut from one file."""
    measures = [name for name in training.of_scans([*card.required, *card.imputable]) if name in cohort.measured]
    same = measures if len(measures) >= _IDENTIFYING_INPUTS else [_PERSON, *card.required]
    trained = card.visits(training).join(people, on=_PERSON)
    trained = trained.filter(pl.any_horizontal(pl.col(measures or card.required or _PERSON).is_not_null()))
    return card.visits(cohort).join(trained.select(*same, "role"), on=same, nulls_equal=True).select(_PERSON, "role")
