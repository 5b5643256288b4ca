"""Who a scorer is trained on, and with which inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from cohortex.errors import ModelError
from cohortex.scoring import time_to_event
from cohortex.scoring.card import Card, Measurement
from cohortex.scoring.combat import PRESERVED
from cohortex.scoring.flow import Selection, choose
from cohortex.scoring.rows import CohortRows
from cohortex.scoring.sample import Reference, Sample, lacking
from cohortex.scoring.scorer import Scorer, Training, reference_of, sample_of
from cohortex.scoring.splits import share_of
from cohortex.wording import preview

FEWEST_OF_A_CLASS = 5
# An imputable variable is used if this share of the training sample has it.
_USUAL = 0.8

Screen = Callable[[pl.DataFrame], pl.Series]


@dataclass(frozen=True)
class TrainingSet:
    card: Card
    people: pl.DataFrame
    selection: Selection
    notes: list[str]


def training_set(scorer: Scorer, cohort: CohortRows, screen: Screen | None = None) -> TrainingSet:
    """Return a row for each person, with their `target`, or raise a ModelError that says why there are too few.

    For a scorer that learns from follow-up, the rows also have `time_to_event.COLUMNS`.
    """
    sample, sample_note = sample_of(scorer, scorer.train_sample, cohort.measured)
    reference = _reference(scorer, cohort, sample)
    card, visits = _candidates(scorer, cohort, reference, sample)
    chosen, selection = choose(_screened(screen or scorer.screen, card, visits, sample, reference), sample)
    if scorer.learns_from_follow_up:
        chosen, notes = time_to_event.followed(chosen, cohort, card)
        why = time_to_event.NOT_FOLLOWED
    else:
        chosen, notes = chosen.with_columns(target=reference.value), [reference.note] if reference.note else []
        is_condition = chosen["target"].dtype == pl.Boolean
        why = f"outside the comparison ({reference.label})" if is_condition else f"no {reference.label}"
    people = chosen.drop_nulls("target")
    selection = selection.without(why, chosen.filter(pl.col("target").is_null())["participant_id"])
    _require_enough(people["target"], scorer, cohort.name, reference, selection.left_out)

    card.trained_on, card.simulated, card.source = cohort.name, cohort.simulated, cohort.source
    card.reference, card.sample = reference.label, sample.label or sample.where
    if sample_note:
        notes.append(sample_note)
    if unused := lacking(scorer.imputable(), card.imputable):
        notes.append(
            f"Trained on {len(card.imputable)} of the scorer's {len(scorer.imputable())} features. "
            f"The training sample lacks {preview(unused, 3)}."
        )
    return TrainingSet(card, people, selection, notes)


def balanced_on(scorer: Scorer) -> list[str]:
    """Return the columns of a training set on which its splits are balanced, the most important first."""
    outcome = time_to_event.COLUMNS["event"] if scorer.learns_from_follow_up else "target"
    return list(dict.fromkeys([outcome, *scorer.balance_on]))


def training_of(scorer: Scorer, card: Card, people: pl.DataFrame, seed: int) -> Training:
    """Return what one fit is given of some people of a training set."""
    is_tuning = share_of(people, balanced_on(scorer), scorer.tuning_share, seed)
    target = people["target"].cast(pl.Float64).to_numpy(writable=True)
    return Training(people.select(card.inputs), target, is_tuning, seed, follow_up=time_to_event.follow_up_in(people))


def _reference(scorer: Scorer, cohort: CohortRows, sample: Sample) -> Reference:
    reference = time_to_event.REFERENCE if scorer.learns_from_follow_up else reference_of(scorer, cohort.measured)
    if reference is None:
        raise ModelError(f"The scorer {scorer.name} has no target of its own. Set `target` for this model.")
    stated = sample.variables if scorer.train_sample.where else []
    absent = lacking(dict.fromkeys([*scorer.required(), *reference.variables, *stated]), cohort.measured)
    if unscored := [name for name in absent if name in cohort.scores]:
        raise ModelError(
            f"Nobody in {cohort.name} has a {unscored[0]} score to train on. See the scores table, or set `target`."
        )
    if absent:
        raise ModelError(
            f"{scorer.name} cannot be trained on {cohort.name}, which has no {preview(absent)}. "
            f"Map {'it' if len(absent) == 1 else 'them'} under [cohorts.{cohort.name}.columns]."
        )
    return reference


def _candidates(scorer: Scorer, cohort: CohortRows, reference: Reference, sample: Sample) -> tuple[Card, pl.DataFrame]:
    """Return the cohort's visits, and a card with the inputs and the way of measuring that its sample mostly has."""
    card = Card.of(scorer, cohort.dictionary)
    card.imputable = [name for name in card.imputable if name in cohort.measured]
    described = ("diagnosis", *PRESERVED) if card.uses_scans else ()
    visits = card.visits(cohort, [*reference.variables, *sample.variables, *scorer.balance_on, *described]).collect()

    usual = visits.lazy().filter(sample.includes).collect()
    if card.uses_scans:
        has_features = pl.any_horizontal(pl.col([*card.imputable] or ["scan_id"]).is_not_null())
        usual = usual.filter(has_features, pl.col("qc").ne_missing("fail")).with_columns(
            pl.col("pipeline").str.to_lowercase()
        )
        ways = (
            usual.group_by("pipeline", "atlas").len().sort("len", "pipeline", "atlas", descending=True, nulls_last=True)
        )
        if ways.height:
            card.measurement = Measurement(**ways.drop("len").row(0, named=True))
            usual = usual.filter(pl.col("atlas").eq_missing(card.measurement.atlas))
    if scorer.imputable() and scorer.most_imputed < 1:
        card.imputable = [name for name in card.imputable if usual[name].count() >= _USUAL * usual.height]
        if not card.imputable:
            raise ModelError(
                f"{scorer.name} cannot be trained on {cohort.name}, which has none of its features "
                f"({preview(scorer.imputable(), 3)}) for most people. Map them under [cohorts.{cohort.name}.columns]."
            )
    return card, visits


def _screened(screen: Screen, card: Card, visits: pl.DataFrame, sample: Sample, reference: Reference) -> pl.DataFrame:
    """Give each visit its `reason`, asking the scorer only about those that would otherwise be usable."""
    visits = visits.with_columns(reason=card.unscorable_reason())
    usable = visits.select(pl.col("reason").is_null() & sample.includes & reference.value.is_not_null()).to_series()
    if not usable.any():
        return visits
    reasons = screen(visits.filter(usable).select(card.inputs)).cast(pl.String)
    return visits.with_columns(visits["reason"].clone().scatter(usable.arg_true(), reasons))


def _require_enough(
    target: pl.Series, scorer: Scorer, cohort: str, reference: Reference, left_out: dict[str, int]
) -> None:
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
    reasons = "".join(f" Left out, {why}: {people}." for why, people in left_out.items())
    fix = f"Check {' and '.join(reference.variables)} under [cohorts.{cohort}.columns], or set train_sample or target."
    if scorer.learns_from_follow_up:
        fix = f"Follow-up comes from {time_to_event.SOURCES}. Check them under [cohorts.{cohort}.columns]."
    raise ModelError(f"The training set from {cohort} has {problem}.{reasons} {fix}")
