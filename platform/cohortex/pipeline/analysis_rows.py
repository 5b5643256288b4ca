"""The rows that a model's evaluation was made on, one a person, for analysis in another program."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.analysis.contract import Analysis
from cohortex.analysis.evaluated import Evaluated, FollowUp
from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.disclosure.groups import Tally
from cohortex.errors import StudyError
from cohortex.evaluation.cohort_source import CohortSource
from cohortex.pipeline.column_labels import labels_of_columns
from cohortex.pipeline.evaluation_step import EvaluationStep
from cohortex.pipeline.plan import check_freshness, plan, with_needs
from cohortex.presentation.statistics_files import ColumnLabel
from cohortex.reports.vocabulary import labels_of_study
from cohortex.scoring.rows import KEYS
from cohortex.study import StudyFile
from cohortex.wording import suggestion

_Column = tuple[pl.Series, ColumnLabel | None]
"""Without a label, a column means what it does in the store."""

_EVENTS = {FollowUp.CENSORED: "censored", FollowUp.ONSET: "onset", FollowUp.DEATH: "death"}


@dataclass(frozen=True)
class AnalysisRows:
    rows: pl.DataFrame
    labels: dict[str, ColumnLabel]


def analysis_rows(study: StudyFile, model: str, cohorts: Collection[str], evaluation: str) -> AnalysisRows:
    """Return the people of one evaluation, in the named cohorts or else in all that have it."""
    study.require(cohorts, [model])
    entry = study.models[model]
    if unscored := [cohort for cohort in cohorts if cohort not in entry.cohorts]:
        raise StudyError(f"{model} does not score {unscored[0]}. Its cohorts are {', '.join(entry.cohorts)}.")
    steps = [EvaluationStep(study, model, cohort) for cohort in entry.cohorts if cohort in cohorts or not cohorts]
    planned = plan(study)
    needed = {key: planned[key] for key in with_needs(planned, [step.key for step in steps])}
    freshness = check_freshness(needed, study.store.current_snapshots())
    freshness.require(study.store, *needed)

    known: set[str] = set()
    frames: list[pl.DataFrame] = []
    labels: dict[str, ColumnLabel] = {}
    for step in steps:
        upstream = step.upstream(freshness.current)
        scored = step.set_against_others(upstream)
        evaluations = scored.evaluations(step.overrides)
        if evaluation not in evaluations and cohorts:
            raise StudyError(f"{step.cohort} has no evaluation '{evaluation}'. {suggestion(evaluation, evaluations)}")
        known.update(evaluations)
        if evaluation in evaluations:
            people = scored.prepare(evaluation, evaluations[evaluation], Tally(step.cohort), lambda _: None).people
            analyses = step.analyses(evaluation, evaluations[evaluation], step.own_analyses(upstream))
            columns = _columns(step, people, scored.scores, analyses)
            frames.append(pl.DataFrame({values.name: values for values, _ in columns}))
            labels |= {values.name: label for values, label in columns if label}
    if not frames:
        raise StudyError(f"{model} has no evaluation '{evaluation}' in any cohort. {suggestion(evaluation, known)}")
    rows = _stacked(frames)
    return AnalysisRows(rows, labels_of_columns(rows.columns, study.dictionary) | labels)


def _stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Put the cohorts' rows together. A column that one cohort lacks, or has empty, takes its type from the others."""
    filled = {values.name for frame in frames for values in frame if values.count()}
    typed = [
        frame.with_columns(pl.lit(None).alias(each.name) for each in frame if each.name in filled and not each.count())
        for frame in frames
    ]
    return pl.concat(typed, how="diagonal_relaxed")


def _columns(
    step: EvaluationStep, people: Evaluated, scores: pl.DataFrame, analyses: Sequence[Analysis]
) -> list[_Column]:
    """Return one cohort's columns. A variable that has the name of an earlier column ends in `_as_recorded`."""
    leading = [*_scores(step, people, scores), *_follow_up(people)]
    taken = {values.name for values, _ in leading}
    return leading + [
        (values.alias(f"{values.name}_as_recorded") if values.name in taken else values, label)
        for values, label in _variables(step, people, analyses)
    ]


def _scores(step: EvaluationStep, people: Evaluated, scores: pl.DataFrame) -> Iterator[_Column]:
    assert isinstance(people.source, CohortSource)
    identified = people.source.keys.join(scores, on=KEYS, how="left", maintain_order="left").select(
        pl.repeat(step.cohort, pl.len()).alias("cohort"),
        *KEYS,
        pl.repeat(step.model, pl.len()).alias("model"),
        pl.repeat(people.evaluation, pl.len()).alias("evaluation"),
        "role",
    )
    yield from ((values, None) for values in identified)
    words = labels_of_study(step.study)
    title = step.entry.scorer.title if people.score_column == "score" else words.heading(people.score_column)
    yield people.score, ColumnLabel(title)
    yield people.is_positive, ColumnLabel("Whether the score is positive at the evaluation's first threshold")
    yield people.truth.alias("reference"), ColumnLabel("The truth that the score was judged against")
    yield from ((people[name], None) for name in people.score_columns)
    for name in people.against:
        if (other := people.source.other_score(name)) is not None:
            yield other.alias(f"score_of_{name}"), ColumnLabel(f"{words.heading(name)}, turned so that higher is worse")


def _variables(step: EvaluationStep, people: Evaluated, analyses: Sequence[Analysis]) -> Iterator[_Column]:
    """Give all that the cohort measured, as the analyses took it. The many brain features come last."""
    dictionary = step.study.dictionary
    words = labels_of_study(step.study).extended({"{}_years_ago": "years since {} was measured"})
    # No one photograph, or other such record, stands for its visit.
    of_several = [name for name, kind in dictionary.kinds.items() if not kind.selects]
    names = [name for name, variable in people.variables.items() if variable.table not in of_several]
    columns = people.select(*(name for name in names if name not in (*KEYS, *dictionary.identifying))).to_dict()
    for analysis in (each for each in analyses if each.applies(people)):
        columns |= analysis.columns(people)
    for name in sorted(columns, key=lambda name: name in BRAIN_FEATURES):
        yield columns[name].alias(name), None if name in dictionary else ColumnLabel(words.heading(name))


def _follow_up(people: Evaluated) -> Iterator[_Column]:
    kinds: Mapping[str, FollowUp | None] = {
        FollowUp.TO_DEMENTIA: people.source.dementia_follow_up(),
        **people.source.follow_up(),
    }
    for kind, follow_up in kinds.items():
        if follow_up is None or follow_up.reason or not follow_up.rows["years"].count():
            continue
        # The first words tell the kinds apart, and leave names that Stata need not shorten.
        start = "_".join(kind.partition(" to ")[0].split()[:2])
        prefix = "dementia_follow_up" if kind == FollowUp.TO_DEMENTIA else f"from_{start}"
        years, event, window = follow_up.rows.select("years", pl.col("event").cast(pl.Int64), "window")
        yield years.alias(f"{prefix}_years"), ColumnLabel(f"Years followed: {kind}")
        yield event.alias(f"{prefix}_event"), ColumnLabel(f"How follow-up ended: {kind}", _EVENTS)
        yield window.alias(f"{prefix}_window"), ColumnLabel(f"Years within which the onset lies: {kind}")
