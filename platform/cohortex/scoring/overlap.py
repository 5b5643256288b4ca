"""Find a model's training people in another cohort. Cohorts reuse each other's ids, so an id alone is no proof."""

import math

import polars as pl

from cohortex.scoring.card import Card
from cohortex.scoring.rows import CohortRows

_PERSON = "participant_id"
# So many equal measurements identify a scan, whatever it is called.
_IDENTIFYING_INPUTS = 10
_FEWEST_SHARED_IDS = 10
# Chance reaches this z once in 30,000 pairs of cohorts. A weaker correlation can come from the order of enrolment.
_BEYOND_CHANCE, _CORRELATED = 4, 0.3
_TRAITS = ("sex", "age", "etiv")


def shares_ids(training: CohortRows, cohort: CohortRows) -> bool:
    """Tell whether an id means the same person in both: sex, age and eTIV then agree far beyond chance."""
    if cohort.source and cohort.source == training.source:
        return True
    pairs = _traits(training).join(_traits(cohort), on=_PERSON).collect()
    known = (pairs.select(name, f"{name}_right").drop_nulls() for name in _TRAITS)
    found = [
        (each.select(pl.corr(pl.nth(0), pl.nth(1))).item(), each.height)
        for each in known
        if each.height >= _FEWEST_SHARED_IDS
    ]
    found = [(correlation, people) for correlation, people in found if math.isfinite(correlation)]
    if not any(correlation > _CORRELATED for correlation, _ in found):
        return False
    return bool(
        sum(correlation * math.sqrt(people) for correlation, people in found) / math.sqrt(len(found)) > _BEYOND_CHANCE
    )


def _traits(cohort: CohortRows) -> pl.LazyFrame:
    visits = cohort.select(_TRAITS).with_columns((pl.col("sex") == "male").cast(pl.Float64)).sort("visit_number")
    return visits.group_by(_PERSON).agg(pl.col(_TRAITS).first(ignore_nulls=True))


def matches_by_inputs(
    card: Card, training: CohortRows, people: pl.LazyFrame, cohort: CohortRows, *, by_id: bool
) -> pl.LazyFrame:
    """Return the `role` of those whose inputs equal a training person's, as when both cohorts are cut from one file.

    A few inputs can be equal by chance, so they count only `by_id`: together with the same id.
    """
    measures = [name for name in training.of_scans([*card.required, *card.imputable]) if name in cohort.measured]
    same = measures if len(measures) >= _IDENTIFYING_INPUTS else [_PERSON, *card.required]
    trained = card.visits(training).join(people if by_id or _PERSON not in same else people.clear(), on=_PERSON)
    trained = trained.filter(pl.any_horizontal(pl.col(measures or card.required or _PERSON).is_not_null()))
    return card.visits(cohort).join(trained.select(*same, "role"), on=same, nulls_equal=True).select(_PERSON, "role")
