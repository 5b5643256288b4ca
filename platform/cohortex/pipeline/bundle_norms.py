"""Give a bundle the recall z-scores that it was trained on, whatever norms the study has."""

from pathlib import Path

from cohortex.harmonise.recall import Z_SCORES, with_other_norms
from cohortex.harmonise.recall_norms import BUILT_IN_NORMS, DEFAULT_NORMS, FIRST_DEFAULT_NORMS, RecallNorms
from cohortex.scoring.card import Card
from cohortex.scoring.rows import CohortRows
from cohortex.scoring.scorer import Scorer


def norms_of_bundle(card: Card, scorer: Scorer, folder: Path, of_study: RecallNorms) -> RecallNorms:
    """Return the norms to score with. `folder` holds the saved model.

    A user's own table may be under licence and does not travel, so a model trained under one gets the study's norms.
    """
    if set(card.sources).isdisjoint(Z_SCORES.values()):
        return of_study
    name = card.recall_norms or _unrecorded_norms(scorer, folder, of_study)
    return RecallNorms.named(name) if name in BUILT_IN_NORMS else of_study


def under_norms(cohort: CohortRows, stored: RecallNorms, wanted: RecallNorms) -> CohortRows:
    """Return a cohort whose z-scores, stored under some norms, are under the wanted ones."""
    if stored == wanted:
        return cohort
    visits, participants = (cohort.tables[name].collect() for name in ("visits", "participants"))
    renormed = with_other_norms(visits, participants, stored, wanted)
    return cohort.with_table("visits", renormed.lazy())


def _unrecorded_norms(scorer: Scorer, folder: Path, of_study: RecallNorms) -> str:
    """Name the norms of a model of release 0.1.0: those that its scorer saved, or else those that it then got."""
    loaded = scorer.model_copy(deep=True)
    loaded.load(folder)
    saved = [name for name in loaded.trained_norms if name != "supplied"]
    if saved:
        return saved[0]
    return FIRST_DEFAULT_NORMS if of_study.name == DEFAULT_NORMS else of_study.name
