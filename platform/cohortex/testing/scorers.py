"""The rules for scorers."""

import pickletools
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from cohortex.harmonise.adapter import Adapter
from cohortex.harmonise.cohort import harmonise
from cohortex.scoring import privacy
from cohortex.scoring.card import Card
from cohortex.scoring.rows import CohortRows
from cohortex.scoring.scorer import Scorer
from cohortex.scoring.trained import TrainedModel
from cohortex.scoring.training_set import training_of, training_set
from cohortex.testing.cohorts import configured, dictionary, scratch_folder

Sample = Adapter | type[Adapter] | None
TOLERANCE = 1e-6
_SCORED_PEOPLE = 24


@dataclass(frozen=True)
class _Trial:
    scorer: Scorer
    card: Card
    training: pl.DataFrame
    people: pl.DataFrame
    fitted: Scorer
    scores: pl.DataFrame
    folder: Path

    def score(self, people: pl.DataFrame, scorer: Scorer | None = None) -> pl.DataFrame:
        return TrainedModel(scorer or self.fitted, self.card, dictionary()).score(people)


_trials: list[_Trial] = []


def ignores_row_order(scorer: Scorer, cohort: Sample = None) -> None:
    """People get the same results in any order."""
    trial = _trial(scorer, cohort)
    order = np.random.default_rng(0).permutation(trial.people.height)
    _assert_same(trial.score(trial.people[order]), trial.scores[order])


def ignores_who_else_is_scored(scorer: Scorer, cohort: Sample = None) -> None:
    """People get the same results alone and in other batches."""
    trial = _trial(scorer, cohort)
    batches = [trial.people[:1], trial.people[1:2], trial.people[2:9], trial.people[9:]]
    _assert_same(pl.concat(map(trial.score, batches), how="diagonal_relaxed"), trial.scores)


def repeats_when_refitted(scorer: Scorer, cohort: Sample = None) -> None:
    """The same training rows and seed give the same model."""
    trial = _trial(scorer, cohort)
    _assert_same(trial.score(trial.people, _fitted(scorer, trial.card, trial.training)), trial.scores)


def predicts_the_same_once_saved_and_loaded(scorer: Scorer, cohort: Sample = None) -> None:
    """`save` keeps all that `predict` needs."""
    trial, loaded = _trial(scorer, cohort), scorer.model_copy(deep=True)
    loaded.load(trial.folder)
    _assert_same(trial.score(trial.people, loaded), trial.scores)


def gives_reasons_for_missing_inputs(scorer: Scorer, cohort: Sample = None) -> None:
    """Someone who lacks an input gets a score or a reason of substance, and never an error or a bare NaN."""
    trial = _trial(scorer, cohort)
    card, people = trial.card, trial.people[:2]
    for name in dict.fromkeys([*card.required, *card.optional, *card.imputable[:3]]):
        result = trial.score(people.with_columns(pl.lit(None, people[name].dtype).alias(name)))
        assert "the scorer gave no score" not in result["reason"], (
            f"Without {name} there is no score, and no reason why."
        )


def saves_no_participant(scorer: Scorer, cohort: Sample = None) -> None:
    """The saved model holds no participant id, and no copy of the training values."""
    trial = _trial(scorer, cohort)
    saved = privacy.saved_bytes(trial.folder)
    assert not privacy.holds_ids(saved, trial.training["participant_id"]), "The saved model holds a participant id."
    copied = privacy.copied_columns(saved, trial.training.select(trial.card.inputs))
    assert not copied, f"The saved model holds the training values of {', '.join(copied)}."


def saves_no_pickle(scorer: Scorer, cohort: Sample = None) -> None:
    """Loading a pickle runs code, so a model that is shared must not be one, as `torch.save` and joblib write."""
    for path in (path for path in _trial(scorer, cohort).folder.rglob("*") if path.is_file()):
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents = list(map(archive.read, archive.namelist()))
        assert not any(map(_is_pickle, contents)), f"{path.name} is, or holds, a pickle."


def _is_pickle(content: bytes) -> bool:
    try:
        first_steps = [opcode.name for _, (opcode, _, _) in zip(range(4), pickletools.genops(content), strict=False)]
    except ValueError:
        return False
    return first_steps[0] == "PROTO" and content[1] in range(2, 6)


def _assert_same(found: pl.DataFrame, expected: pl.DataFrame) -> None:
    assert_frame_equal(found, expected, check_dtypes=False, abs_tol=TOLERANCE, rel_tol=TOLERANCE)


def _fitted(scorer: Scorer, card: Card, people: pl.DataFrame) -> Scorer:
    fitted = scorer.model_copy(deep=True)
    if scorer.is_trained():
        fitted.fit(training_of(scorer, card, people, seed=0))
    return fitted


def _trial(scorer: Scorer, cohort: Sample) -> _Trial:
    """Train a scorer once for all the rules."""
    if _trials and _trials[0].scorer is scorer:
        return _trials[0]
    adapter = configured(cohort)
    tables = {name: table.lazy() for name, table in harmonise(adapter, Path.cwd(), dictionary()).tables.items()}
    rows = CohortRows("sample", tables, dictionary(), Path.cwd(), records_end=adapter.records_end)
    if scorer.is_trained():
        chosen = training_set(scorer, rows)
        card, training = chosen.card, chosen.people
    else:
        card = Card.of(scorer, dictionary())
        training = card.visits(rows).filter(card.unscorable_reason().is_null()).collect()
    fitted, folder, people = _fitted(scorer, card, training), scratch_folder(), training.head(_SCORED_PEOPLE)
    fitted.save(folder)
    scores = TrainedModel(fitted, card, dictionary()).score(people)
    assert scores["score"].count(), f"{scorer.name} scores nobody in the sample cohort. Give `scorer_checks` another."
    _trials[:] = [_Trial(scorer, card, training, people, fitted, scores, folder)]
    return _trials[0]


SCORER_RULES: dict[str, Callable[..., None]] = {
    rule.__name__: rule
    for rule in (
        ignores_row_order,
        ignores_who_else_is_scored,
        repeats_when_refitted,
        predicts_the_same_once_saved_and_loaded,
        gives_reasons_for_missing_inputs,
        saves_no_participant,
        saves_no_pickle,
    )
}
