"""Evaluate a model's scores in one cohort."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from cohortex.analysis.contract import Analysis
from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import Tally
from cohortex.errors import PluginError
from cohortex.evaluation.cohort_source import OtherModel, Trained
from cohortex.evaluation.published import UNCONTROLLED, PublishedEvaluation
from cohortex.evaluation.scored_cohort import ScoredCohort
from cohortex.evaluation.stored import StoredEvaluations
from cohortex.pipeline.code import code_of
from cohortex.pipeline.cohort_step import cohort_key, cohort_rows, scores_key
from cohortex.pipeline.kept_analyses import WORDING, KeptAnalyses
from cohortex.pipeline.model_step import StepOfModel, card_of, model_key
from cohortex.pipeline.own_tables import stored_tables
from cohortex.pipeline.reasons import content_digests
from cohortex.pipeline.schemas import platform_schemas
from cohortex.pipeline.step import Check, StepContext, Summary, summary_of
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.scorer import Scorer
from cohortex.store.snapshots import Snapshot
from cohortex.study.models import behind_scores, models_called
from cohortex.wording import counted, preview


def evaluation_key(model: str, cohort: str) -> str:
    return f"evaluations/{model}/{cohort}"


@dataclass(frozen=True)
class EvaluationStep(StepOfModel):
    cohort: str

    checks: ClassVar[Mapping[str, str]] = {
        "better_than_chance": "The headline's interval lies above 0.5 for an AUC, 0 for R2, or 1 for a hazard ratio.",
        "all_estimated": "Every outcome's model was estimated. The effects table gives the cause of any failure.",
    }

    @property
    def key(self) -> str:
        return evaluation_key(self.model, self.cohort)

    @property
    def description(self) -> str:
        return f"How well {self.model} does in {self.cohort}, on people that it never saw."

    @property
    def needs(self) -> tuple[str, ...]:
        others = [scores_key(model, self.cohort) for model in self.against.values()]
        return (
            scores_key(self.model, self.cohort),
            cohort_key(self.cohort),
            *dict.fromkeys([*self._scores_used(self.entry.uses, self.cohort), *others]),
            *([model_key(self.model)] if self._scorer_has_analyses else []),
        )

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(key for key in self.needs if key.startswith("scores/"))

    @property
    def overrides(self) -> dict[str, Evaluation]:
        return self.study.overrides(self.model, self.cohort)

    def settings(self) -> dict[str, Any]:
        overrides = {name: self._dumped(settings, exclude_unset=True) for name, settings in self.overrides.items()}
        installed = sorted(self.study.registry.analyses)
        return self._scorer_settings() | {"evaluations": overrides, "installed_analyses": installed}

    def scored_cohort(self, upstream: Mapping[str, Snapshot]) -> ScoredCohort:
        scores = upstream[scores_key(self.model, self.cohort)]
        is_corrected = self.cohort in self.entry.settings.site_correction
        return ScoredCohort(
            self.entry.scorer.with_recorded_output(card_of(scores).output),
            cohort_rows(self.study, self.cohort, upstream, self.entry.uses),
            scores.read("scores"),
            self.cohort in self.entry.train,
            Trained(card_of(scores), scores.scan("corrected") if is_corrected else None),
            tuple(name for name, kind in self.study.registry.analyses.items() if kind.on_recalibrated),
            tables=stored_tables(self.entry.scorer, scores),
        )

    def set_against_others(self, upstream: Mapping[str, Snapshot]) -> ScoredCohort:
        """Return the `scored_cohort` with the scores of the other models that its evaluations name."""
        others = {name: self._other_model(model, upstream) for name, model in self.against.items()}
        return replace(self.scored_cohort(upstream), others=others)

    def own_analyses(self, upstream: Mapping[str, Snapshot]) -> list[Analysis]:
        return list(self.loaded_scorer(upstream).analyses()) if self._scorer_has_analyses else []

    def make(self, context: StepContext) -> Summary:
        scored, tally = self.set_against_others(context.upstream), Tally(self.cohort)
        own = self.own_analyses(context.upstream)
        evaluations, kept = scored.evaluations(self.overrides), self._kept(context.upstream, own)
        parts = []
        for done, (name, settings) in enumerate(evaluations.items()):

            def advance(share: float, done: int = done) -> None:
                context.progress((done + share) / len(evaluations))

            prepared = scored.prepare(name, settings, tally, advance)
            parts.append(prepared.run(self.analyses(name, settings, own), kept.of(prepared.people, settings)))
        kept.delete_unused()
        stored = StoredEvaluations.joined(parts)
        stored.save(context.folder)
        tally.save(context.folder)
        primary = next(self._published(stored, own, UNCONTROLLED))
        return _summary(primary, stored.table("effects").filter(pl.col("outcome").is_in(list(self.study.dictionary))))

    def published(
        self, upstream: Mapping[str, Snapshot], own: Sequence[Analysis], disclosure: Disclosure
    ) -> list[PublishedEvaluation]:
        """Return the stored evaluations as a page may show them. `own` are the scorer's analyses."""
        notes = summary_of(upstream[scores_key(self.model, self.cohort)]).notes
        return list(self._published(StoredEvaluations.load(upstream[self.key]), own, disclosure, notes))

    def _kept(self, upstream: Mapping[str, Snapshot], own: Sequence[Analysis]) -> KeptAnalyses:
        code = code_of([self, self.entry.scorer], uncalled=WORDING)
        settings = {name: value for name, value in self._scorer_settings().items() if name != "threshold"}
        basis = [code.digest, settings, content_digests(upstream)]
        own_names = {analysis.name for analysis in own}
        return KeptAnalyses(self.study.store.cache / self.key, basis, self.entry.scorer.threshold, own_names)

    def _scorer_settings(self) -> dict[str, Any]:
        scorer = self.entry.scorer
        used = {"evaluate_sample", "threshold", *(scorer.after_training if self._scorer_has_analyses else ())}
        return self._dumped(scorer, include=used)

    def _published(
        self, stored: StoredEvaluations, own: Sequence[Analysis], disclosure: Disclosure, notes: Sequence[str] = ()
    ) -> Iterator[PublishedEvaluation]:
        for record in stored.records:
            analyses = self.analyses(record.scope.name, Evaluation(**record.settings), own)
            yield PublishedEvaluation(self.cohort, record, stored, analyses, disclosure, notes)

    def analyses(self, name: str, settings: Evaluation, own: Sequence[Analysis]) -> list[Analysis]:
        analyses = [*self.study.analyses(settings, f"{self.entry.scorer.name}'s evaluation {name}"), *own]
        names = [analysis.name for analysis in analyses]
        for analysis in analyses:
            if names.count(analysis.name) > 1:
                raise PluginError(f"Two analyses are called '{analysis.name}'. Rename the scorer's own.")
            if taken := self._platform_tables & {table.name for table in analysis.tables}:
                raise PluginError(
                    f"The analysis {analysis.name} must rename its table {min(taken)}: the store has one."
                )
        return analyses

    @property
    def against(self) -> dict[str, str]:
        """The other models that this cohort's evaluations name, by what they call each."""
        study = self.study
        named = [name for each in self.overrides.values() for name in each.against if name not in study.dictionary]
        return {name: model for name in named for model in models_called(name, study.models) if model != self.model}

    def _other_model(self, model: str, upstream: Mapping[str, Snapshot]) -> OtherModel:
        scores = upstream[scores_key(model, self.cohort)]
        card, models = card_of(scores), self.study.models
        variables = [*card.sources, *behind_scores({model: model}, models)[model]]
        return OtherModel(scores.scan("scores"), card.output, variables)

    @cached_property
    def _platform_tables(self) -> set[str]:
        return set(platform_schemas(self.study.dictionary))

    @property
    def _scorer_has_analyses(self) -> bool:
        return type(self.entry.scorer).analyses is not Scorer.analyses


def _summary(primary: PublishedEvaluation, of_outcomes: pl.DataFrame) -> Summary:
    people, headline, causes = primary.record.scope.included.people, primary.headline, _failures(of_outcomes)
    parts = [counted(people, "person", "people"), *(each.text for each in primary.headlines.values())]
    if outcomes := of_outcomes["outcome"].n_unique():
        parts.append(counted(outcomes, "outcome"))
    return Summary(
        headline=", ".join(parts),
        notes=primary.cautions,
        counts={"people": people} | {each.name: each.value for each in primary.headlines.values()},
        checks={
            "better_than_chance": Check(
                passed=headline is None or headline.beats_chance,
                detail=headline.text if headline else "There is no reference.",
            ),
            "all_estimated": Check(passed=not causes, detail="; ".join(causes) or "None failed."),
        },
    )


def _failures(effects: pl.DataFrame) -> list[str]:
    """Say why, for each outcome of which the first analysis to model it could estimate nothing."""
    outcome = ("evaluation", "outcome")
    of_first = effects.filter(pl.col("analysis") == pl.col("analysis").first().over(outcome))
    unestimated = of_first.filter(pl.col("reason").is_not_null().all().over(outcome))
    failed = unestimated.unique("outcome", keep="first", maintain_order=True)
    by_reason = failed.group_by("reason", maintain_order=True).agg("outcome")
    return [f"{preview(outcomes, 3)}: {reason}" for reason, outcomes in by_reason.iter_rows()]
