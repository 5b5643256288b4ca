"""Evaluate a model's scores in a harmonised cohort."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from cohortex.errors import ModelError
from cohortex.evaluation.analyse import analyse
from cohortex.evaluation.analysis import CONTINUOUS, USUAL_SHARE, Analysis, Ledger, Measure
from cohortex.evaluation.describe import CHARACTERISTICS, describe, label_of
from cohortex.evaluation.groupings import banded, grouping
from cohortex.evaluation.progression import PROGRESSION_VARIABLES, assess_progression
from cohortex.evaluation.published import published_family, with_published_settings
from cohortex.evaluation.results import Results
from cohortex.formatting import spelt
from cohortex.scoring.evaluation import Evaluation, OutcomeSettings
from cohortex.scoring.flow import Flow, choose
from cohortex.scoring.output import Output
from cohortex.scoring.rows import KEYS, CohortRows, years_ago
from cohortex.scoring.sample import Reference, Sample
from cohortex.scoring.scorer import Scorer, output_of, reference_of, sample_of
from cohortex.tables.expression import Expression

RECALIBRATED = "score_recalibrated"
SINGLE_PASS = "score_without_dropout"
_OF_RECALIBRATED = {
    "score": RECALIBRATED,
    "analyses": ("discrimination", "calibration"),
    "subgroups": (),
    "label": "the recalibrated score",
}
_ASSUMED = "The scorer does not declare its `output`, so its score was taken to be a probability."
_WAS_SEEN = pl.col("role").is_in(["train", "tuning", "unknown"])


@dataclass(frozen=True)
class ScoredCohort:
    scorer: Scorer
    cohort: CohortRows
    scores: pl.DataFrame
    is_training_cohort: bool

    def evaluations(self, overrides: Mapping[str, Evaluation]) -> dict[str, Evaluation]:
        """Return the scorer's evaluations for this cohort with the user's laid over them, and every gap filled."""
        scorer = self.scorer
        evaluations = {"primary": Evaluation()} | dict(scorer.evaluations(self.cohort.measured))
        if stated := scorer.evaluate_sample:
            evaluations["primary"] = _overridden(evaluations["primary"], Evaluation(sample=stated))
        if "primary" in overrides:
            evaluations["primary"] = _overridden(evaluations["primary"], overrides["primary"])
        if RECALIBRATED in self.scores.columns:
            evaluations["recalibrated"] = self._recalibrated(evaluations["primary"])
        for name in (name for name in overrides if name != "primary"):
            evaluations[name] = _overridden(evaluations.get(name, Evaluation()), overrides[name])

        usual = (stated or Sample()).over(scorer.train_sample if self.is_training_cohort else None)
        # The primary evaluation's choice of visit is everyone's default.
        usual = Sample(visit=(evaluations["primary"].sample or usual).visit).over(usual)
        return {
            name: with_published_settings(each).model_copy(
                update={
                    "sample": (each.sample or usual).over(usual),
                    "thresholds": each.thresholds or (self._threshold(each),),
                }
            )
            for name, each in evaluations.items()
        }

    def output(self, evaluation: Evaluation) -> Output:
        """Return what an evaluation's score is. Recalibration makes it a probability, or else an estimate."""
        declared = output_of(self.scorer, evaluation.score)
        if evaluation.score == RECALIBRATED:
            return Output.probability() if self._is_condition(evaluation) else Output.estimate(worse=declared.worse)
        if declared.kind is None and self._is_taken_as_probability(evaluation):
            return Output.probability()
        return declared

    def _is_taken_as_probability(self, evaluation: Evaluation) -> bool:
        """A scorer that declares nothing implies a probability by its threshold, unless its scores rule that out."""
        if output_of(self.scorer).kind or not 0 < self.scorer.threshold < 1:
            return False
        scores = self.scores.get_column(evaluation.score, default=self.scores["score"])
        return scores.dtype.is_numeric() and Output.probability().allows(scores) and self._is_condition(evaluation)

    def _is_condition(self, evaluation: Evaluation) -> bool:
        reference = self.reference(evaluation)
        if reference is None:
            return False
        visits = self.cohort.select(reference.variables, at_scan=True).collect()
        return visits.select(self._truth(reference, visits)).dtypes == [pl.Boolean]

    def _recalibrated(self, primary: Evaluation) -> Evaluation:
        """Return the primary evaluation for the recalibrated score, less any thresholds that are on another scale."""
        evaluation = primary.model_copy(update=_OF_RECALIBRATED)
        is_rescaled = self.output(evaluation).is_probability and self.output(evaluation) != self.output(primary)
        return evaluation.model_copy(update={"thresholds": ()}) if is_rescaled else evaluation

    def _threshold(self, evaluation: Evaluation) -> float:
        """Return the model's threshold, unless that is on another scale than the probability which is evaluated."""
        output, own = self.output(evaluation), self.output(evaluation.model_copy(update={"score": "score"}))
        return 0.5 if output.is_probability and output != own else self.scorer.threshold

    def reference(self, evaluation: Evaluation) -> Reference | None:
        if evaluation.target:
            return Reference(evaluation.target, evaluation.label or evaluation.target)
        return reference_of(self.scorer, self.cohort.measured)

    def people(self, evaluation: Evaluation, variables: Sequence[str]) -> tuple[pl.DataFrame, Flow]:
        """Return one visit for each person in an evaluation, with their scores, `truth` and some variables."""
        return choose(*self._visits(evaluation, variables))

    def usable_visits(self, evaluation: Evaluation) -> pl.DataFrame:
        """Return every visit that an evaluation could choose, with its scores and `truth`."""
        visits, sample, seen = self._visits(evaluation, [])
        return visits.filter(
            sample.includes, pl.col("reason").is_null(), ~pl.any_horizontal(seen.values()).fill_null(False)
        )

    def _visits(
        self, evaluation: Evaluation, variables: Sequence[str]
    ) -> tuple[pl.DataFrame, Sample, dict[str, pl.Expr]]:
        """Return all visits, the evaluation's sample, and the conditions under which a model may have seen someone."""
        if not self.scores.schema.get(evaluation.score, pl.Null).is_numeric() and self.scores["score"].count():
            raise ModelError(f"The scorer {self.scorer.name} gives no numbers called '{evaluation.score}' to evaluate.")
        sample, _ = sample_of(self.scorer, evaluation.sample or Sample(), self.cohort.measured)
        reference = self.reference(evaluation)
        score = pl.col(evaluation.score if evaluation.score in self.scores.columns else "score")
        scores = self.scores.with_columns(
            score=score, reason=pl.coalesce("reason", pl.when(score.is_null()).then(pl.lit(f"no {evaluation.score}")))
        )
        names = [*sample.variables, *(reference.variables if reference else ()), *variables]
        rows = self.cohort.select(names, at_scan=True).join(scores.lazy(), on=KEYS, suffix=" of the scorer")
        seen = {"the model may have seen them in training": _WAS_SEEN}
        for name in (name for name in self.cohort.scores if name in names):
            why = f"{name} may have seen them in training"
            rows = rows.join(self.cohort.scores[name].select(*KEYS, _WAS_SEEN.alias(why)), on=KEYS, how="left")
            seen[why] = pl.col(why)
        visits = rows.collect()
        truth = self._truth(reference, visits) if reference else pl.lit(None, pl.Boolean)
        return visits.with_columns(truth=truth), sample, seen

    def _truth(self, reference: Reference, visits: pl.DataFrame) -> pl.Expr:
        """Return a reference's value. One that is 0 or 1 at all `visits` is a condition, except to an estimate."""
        values = set(visits.select(reference.value).to_series().drop_nulls().unique())
        is_condition = values and values <= {0, 1} and output_of(self.scorer).kind != "estimate"
        return reference.value.cast(pl.Boolean) if is_condition else reference.value

    def evaluate(self, name: str, settings: Evaluation, progress: Callable[[float], None]) -> Ledger:
        outcomes = self._outcome_settings(settings)
        covariates = [*settings.covariates, *settings.piecewise_covariates, *settings.association_covariates]
        grouped_by = [variable for text in settings.subgroups for variable in Expression(text).names]
        variables = ["site", *CHARACTERISTICS, *outcomes, *covariates, *grouped_by, *PROGRESSION_VARIABLES]
        people, flow = self.people(settings, variables)

        measures = [self._measure(people, outcome, how, settings) for outcome, how in outcomes.items()]
        measures = [measure for measure in measures if measure.values.count() or settings.outcomes is not None]
        is_own_score = settings.score == "score"
        analysis = Analysis(
            settings,
            people["score"],
            people["truth"],
            self.output(settings),
            site=people["site"],
            flags=people["flags"],
            sd=people["sd"] if is_own_score else None,
            single_pass=people.get_column(SINGLE_PASS, default=None) if is_own_score else None,
            subgroups=_varying({text: grouping(people, text, settings.age_bands) for text in settings.subgroups}),
            outcomes=measures,
            graded=[
                measure
                for measure in measures
                if measure.family in CONTINUOUS and (measure.domain == "cognition" or settings.outcomes is not None)
            ],
            interactions=_varying({"sex": people["sex"], "age": _age_groups(people["age"], settings.interaction_age)}),
            inputs=self._inputs,
            seed=self.scorer.seed,
            progress=progress,
            **_covariates(people, settings),
        )
        ledger = analyse(analysis, self._results(name, settings, people, flow, analysis))
        if "progression" in settings.analyses:
            assess_progression(people, self.cohort, settings, ledger)
        return ledger

    def _results(
        self, name: str, settings: Evaluation, people: pl.DataFrame, flow: Flow, analysis: Analysis
    ) -> Results:
        reference = self.reference(settings) if people["truth"].count() else None
        label = reference.label if reference else name
        sample, sample_note = sample_of(self.scorer, settings.sample or Sample(), self.cohort.measured)
        is_assumed = settings.score != RECALIBRATED and analysis.output != output_of(self.scorer, settings.score)
        is_positive = analysis.is_positive
        groups = {"score-negative": people.filter(~is_positive), "score-positive": people.filter(is_positive)}
        return Results(
            name=name,
            label=settings.label or (label if name in ("primary", label) else f"{label} ({spelt(name)})"),
            sample=sample.label or sample.where,
            visit=sample.visit or "first",
            role="held_out" if self.is_training_cohort else "external",
            thresholds=list(settings.thresholds),
            flow=flow,
            description=describe(groups, [self.cohort.dictionary[variable] for variable in CHARACTERISTICS]),
            notes=[note for note in (reference and reference.note, sample_note) if note],
            cautions=[_ASSUMED] if is_assumed else [],
        )

    @property
    def _inputs(self) -> set[str]:
        return {*self.scorer.required(), *self.scorer.imputable(), *self.scorer.optional()}

    def _outcome_settings(self, settings: Evaluation) -> dict[str, OutcomeSettings]:
        if not {"groups", "piecewise", "association"} & set(settings.analyses):
            return {}
        if settings.outcomes is not None:
            return settings.outcomes
        # Groups formed from an input would differ on it by construction.
        inputs = self._inputs
        battery = [name for name, variable in self.cohort.dictionary.items() if variable.outcome and name not in inputs]
        return {name: OutcomeSettings() for name in battery if name in self.cohort.measured}

    def _measure(self, people: pl.DataFrame, name: str, how: OutcomeSettings, settings: Evaluation) -> Measure:
        variable, values, note = self.cohort.dictionary[name], people[name], None
        if not values.count():
            earlier = self.cohort.select([], carry={name: settings.carry_years}).collect()
            carried = people.select(KEYS).join(earlier, on=KEYS, how="left", maintain_order="left")
            values, years = carried[name], carried[years_ago(name)].median()
            note = (
                f"Measured only at an earlier visit, a median of {years:.1f} years before."
                if isinstance(years, float)
                else None
            )
        own = variable.outcome
        by_kind = {"boolean": "bernoulli", "category": "cumulative_probit"}.get(variable.kind, "gaussian_by_group")
        family = own.family if own else by_kind
        if settings.as_published:
            family = published_family(name, family)
        return Measure(
            name,
            label_of(variable),
            values,
            family=how.family or family,
            domain=own.domain if own else "other outcomes",
            worse=own.worse if own else None,
            levels=tuple(map(str, variable.categories)) if variable.kind == "category" else None,
            rope=how.rope or (own.rope if own else None),
            priors=how.priors,
            note=note,
        )


def _overridden(evaluation: Evaluation, override: Evaluation) -> Evaluation:
    changes = {field: getattr(override, field) for field in override.model_fields_set}
    if override.sample:
        changes["sample"] = override.sample.over(evaluation.sample)
    return evaluation.model_copy(update=changes)


def _covariates(people: pl.DataFrame, settings: Evaluation) -> dict[str, Any]:
    """Return each list of covariates as columns. Of a default list, those that few people have are left out."""
    chosen = {}
    for field in ("covariates", "piecewise_covariates", "association_covariates"):
        fewest = 0 if field in settings.model_fields_set else max(USUAL_SHARE * people.height, 1)
        chosen[field] = {name: people[name] for name in getattr(settings, field) if people[name].count() >= fewest}
    return chosen


def _age_groups(age: pl.Series, dividing_age: float | None) -> pl.Series:
    median = age.median()
    return banded(age, [dividing_age or round(median)]) if isinstance(median, float) else age


def _varying(groupings: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    return {name: labels for name, labels in groupings.items() if labels.drop_nulls().n_unique() > 1}
