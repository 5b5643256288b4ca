"""Train a scorer: the final model, and one for each outer fold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.errors import ModelError, PluginError
from cohortex.scoring.card import Card, Measurement
from cohortex.scoring.flow import Flow, choose
from cohortex.scoring.rows import SCAN_DESCRIPTION, CohortRows
from cohortex.scoring.sample import Reference, lacking
from cohortex.scoring.scorer import Scorer, Training, reference_of
from cohortex.scoring.splits import deal
from cohortex.wording import preview

FEWEST_OF_A_CLASS = 5
# An imputable variable is used if this share of the training sample has it.
_USUAL = 0.8


@dataclass(frozen=True)
class TrainingSet:
    card: Card
    people: pl.DataFrame
    flow: Flow
    notes: list[str]


def model_folder(folder: Path, fold: int | None) -> Path:
    return folder / ("model" if fold is None else f"fold-{fold}")


def untrained_card(scorer: Scorer, dictionary: Dictionary) -> Card:
    return Card(
        scorer=scorer.name,
        required=list(scorer.required()),
        imputable=list(scorer.imputable()),
        most_imputed=scorer.most_imputed,
        uses_scans=any(dictionary[name].table == "scans" for name in (*scorer.required(), *scorer.imputable())),
    )


def training_set(scorer: Scorer, cohort: CohortRows) -> TrainingSet:
    """Return who a scorer would be trained on, or raise a ModelError that says why it cannot be."""
    reference = _reference(scorer, cohort)
    card, visits = _candidates(scorer, cohort, reference)
    chosen, flow = choose(visits.with_columns(reason=card.obstacle()), scorer.train_sample)
    people = chosen.with_columns(target=reference.value).drop_nulls("target")
    flow = flow.without(f"outside the comparison ({reference.label})", chosen.height - people.height)
    _require_enough(people["target"], scorer, cohort.name, reference, flow)
    return TrainingSet(
        _completed(card, scorer, people, cohort, reference), people, flow, _notes(card, scorer, reference)
    )


def train(scorer: Scorer, cohort: CohortRows, folder: Path, progress: Callable[[float], None]) -> TrainingSet:
    """Fit and save the models under `folder`.

    The people returned have only their ids, their `role` in the final model, and the `fold` that never saw them.
    """
    chosen = training_set(scorer, cohort)
    card, people = chosen.card, chosen.people
    balance_on = ["target", *(name for name in scorer.balance_on if name in people.columns)]
    fold = pl.Series(deal(people, balance_on, scorer.folds, scorer.seed)) if scorer.folds else pl.lit(None, pl.Int64)
    people = people.with_columns(fold=fold)
    fits = [*range(scorer.folds), None]
    for done, held_out in enumerate(fits):
        rows = people.filter(pl.col("fold").ne_missing(held_out) | pl.lit(held_out is None))
        seed = int(np.random.SeedSequence([scorer.seed, 0 if held_out is None else held_out + 1]).generate_state(1)[0])
        is_tuning = np.zeros(rows.height, bool)
        if scorer.tuning_share:
            is_tuning = deal(rows, balance_on, round(1 / scorer.tuning_share), seed) == 0

        def advance(share: float, done: int = done) -> None:
            progress((done + share) / len(fits))

        target = rows["target"].cast(pl.Float64).to_numpy(writable=True)
        _fit(
            scorer, Training(rows.select(card.inputs), target, is_tuning, seed, advance), model_folder(folder, held_out)
        )
        advance(1)

    roles = people.select("participant_id", "visit_id", "fold", role=pl.Series(np.where(is_tuning, "tuning", "train")))
    return replace(chosen, people=roles)


def _reference(scorer: Scorer, cohort: CohortRows) -> Reference:
    reference = reference_of(scorer, cohort.measured)
    if reference is None:
        raise ModelError(f"The scorer {scorer.name} has no target of its own. Set `target` for this model.")
    needed = dict.fromkeys([*scorer.required(), *reference.variables, *scorer.train_sample.variables])
    if absent := lacking(needed, cohort.measured):
        raise ModelError(
            f"{scorer.name} cannot be trained on {cohort.name}, which has no {preview(absent)}. "
            f"Map {'it' if len(absent) == 1 else 'them'} under [cohorts.{cohort.name}.columns]."
        )
    return reference


def _candidates(scorer: Scorer, cohort: CohortRows, reference: Reference) -> tuple[Card, pl.DataFrame]:
    """Return the cohort's visits, and a card with the inputs and the way of measuring that its sample mostly has."""
    card = untrained_card(scorer, cohort.dictionary)
    at_scan = card.uses_scans
    imputable = [name for name in scorer.imputable() if name in cohort.measured]
    names = [*scorer.required(), *imputable, *reference.variables, *scorer.train_sample.variables, *scorer.balance_on]
    visits = cohort.select([*names, *(SCAN_DESCRIPTION if at_scan else ())], at_scan=at_scan).collect()

    usual = visits.filter(scorer.train_sample.includes)
    if at_scan:
        usual = usual.filter(pl.col("scan_id").is_not_null() & pl.col("qc").ne_missing("fail"))
        usual = usual.with_columns(pl.col("pipeline").str.to_lowercase())
        usual = usual.filter(pl.any_horizontal(pl.col(imputable).is_not_null())) if imputable else usual
        ways = (
            usual.group_by("pipeline", "atlas").len().sort("len", "pipeline", "atlas", descending=True, nulls_last=True)
        )
        if ways.height:
            card.measurement = Measurement(**ways.drop("len").row(0, named=True))
            usual = usual.filter(pl.col("atlas").eq_missing(card.measurement.atlas))
    share = _USUAL if scorer.most_imputed < 1 else 0
    card.imputable = [name for name in imputable if usual[name].count() >= share * usual.height]
    if scorer.imputable() and not card.imputable and scorer.most_imputed < 1:
        raise ModelError(
            f"{scorer.name} cannot be trained on {cohort.name}, which has none of its features "
            f"({preview(scorer.imputable(), 3)}) for most people. Map them under [cohorts.{cohort.name}.columns]."
        )
    return card, visits


def _require_enough(target: pl.Series, scorer: Scorer, cohort: str, reference: Reference, flow: Flow) -> None:
    fewest = max(FEWEST_OF_A_CLASS, scorer.folds)
    if target.dtype == pl.Boolean:
        cases = int(target.sum())
        if min(cases, len(target) - cases) >= fewest:
            return
        problem = f"{cases} cases and {len(target) - cases} controls ({reference.label}), and needs {fewest} of each"
        problem = f"only one class: it has {problem}" if cases in (0, len(target)) and len(target) else problem
    elif len(target) >= 2 * fewest and target.n_unique() > 1:
        return
    else:
        problem = f"{len(target)} people with {target.n_unique()} values of {reference.label}, which is too few"
    left_out = "".join(f" Left out, {why}: {people}." for why, people in flow.left_out.items())
    raise ModelError(
        f"The training set from {cohort} has {problem}.{left_out} "
        f"Check {' and '.join(reference.variables)} under [cohorts.{cohort}.columns], or set train_sample or target."
    )


def _fit(scorer: Scorer, training: Training, folder: Path) -> None:
    fitted = scorer.model_copy(deep=True)
    fitted.fit(training)
    folder.mkdir()
    fitted.save(folder)
    if not any(folder.iterdir()):
        raise PluginError(f"The scorer {scorer.name} has `fit` but saved nothing. Give it `save` and `load`.")


def _completed(card: Card, scorer: Scorer, people: pl.DataFrame, cohort: CohortRows, reference: Reference) -> Card:
    checked = [name for name in scorer.range_checked if name in card.inputs and people[name].count()]
    return card.model_copy(
        update={
            "ranges": {name: (people[name].min(), people[name].max()) for name in checked},
            "trained_on": cohort.name,
            "simulated": cohort.simulated,
            "reference": reference.label,
            "people": people.height,
            "cases": int(people["target"].sum()) if people["target"].dtype == pl.Boolean else None,
        }
    )


def _notes(card: Card, scorer: Scorer, reference: Reference) -> list[str]:
    notes = [reference.note] if reference.note else []
    if unused := lacking(scorer.imputable(), card.imputable):
        notes.append(
            f"Trained on {len(card.imputable)} of the scorer's {len(scorer.imputable())} features. "
            f"The training sample lacks {preview(unused, 3)}."
        )
    return notes
