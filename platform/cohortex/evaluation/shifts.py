"""How far the inputs of the people who are evaluated lie from those that the model was trained on."""

import polars as pl

from cohortex.evaluation.analysis import in_headline
from cohortex.evaluation.of_cohort import ScoredCohort
from cohortex.scoring.card import Card
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.rows import KEYS
from cohortex.scoring.spread import Shift


def input_shifts(
    scored: ScoredCohort, evaluation: Evaluation, card: Card, corrected: pl.DataFrame | None
) -> dict[str, list[Shift]]:
    """Return each input's shift in the people of an evaluation's headline, and again after any site correction."""
    if scored.is_training_cohort or not card.spread.moments:
        return {}
    people, _ = scored.people(evaluation, [])
    visits = people.filter(in_headline(people["truth"])).select(KEYS)
    inputs = card.visits(scored.cohort).join(visits.lazy(), on=KEYS)
    shifts = {scored.cohort.name: card.spread.shifts(inputs)}
    if corrected is not None:
        corrected_inputs = inputs.update(corrected.lazy(), on=KEYS, include_nulls=True)
        shifts[f"{scored.cohort.name}, corrected"] = card.spread.shifts(corrected_inputs)
    return shifts
