"""Train a model, or take it from a bundle."""

import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from cohortex.pipeline.code import Code, code_of
from cohortex.pipeline.cohort_step import cohort_key, cohort_rows, scores_key
from cohortex.pipeline.compute import engine_for
from cohortex.pipeline.fingerprints import table_digest
from cohortex.pipeline.kept_analyses import WORDING
from cohortex.pipeline.photographs import photograph_digests, with_contents
from cohortex.pipeline.step import Check, Step, StepContext, Summary, summary_of
from cohortex.presentation.formatting import listed
from cohortex.scoring.bundle import unpack_bundle
from cohortex.scoring.card import Card
from cohortex.scoring.flow import Flow
from cohortex.scoring.scorer import Scorer, free_settings, variables_of
from cohortex.scoring.train import TrainingPlan, model_folder
from cohortex.settings import relative_name
from cohortex.store.files import digest
from cohortex.store.snapshots import Snapshot
from cohortex.study import ModelEntry
from cohortex.tables.expression import Expression
from cohortex.wording import counted

_COMFORTABLE_CLASS = 30
# A scorer's methods, and the platform's modules, that only ever reach an evaluation, a page or a message.
_REPORTING_METHODS = (*WORDING, "person_sections", "linear_predictor", "analyses", "evaluations", "describe")
_REPORTING_MODULES = ("cohortex.disclosure", "cohortex.presentation.formatting", "cohortex.wording")


def model_key(model: str) -> str:
    return f"models/{model}"


def card_of(snapshot: Snapshot) -> Card:
    return Card.model_validate(summary_of(snapshot).details["card"])


def flows_of(snapshot: Snapshot) -> dict[str, Flow]:
    """Return the flow of each training cohort. A model of release 0.1.0 has its only one as `flow`."""
    details = summary_of(snapshot).details
    flows = {details["card"]["trained_on"]: details["flow"]} if "flow" in details else details.get("flows", {})
    return {cohort: Flow.model_validate(flow) for cohort, flow in flows.items()}


@dataclass(frozen=True)
class StepOfModel(Step):
    model: str

    @property
    def entry(self) -> ModelEntry:
        return self.study.models[self.model]

    def plugins(self) -> list[object]:
        return [self.entry.scorer, *self.study.registry.analyses.values()]

    def loaded_scorer(self, upstream: Mapping[str, Snapshot]) -> Scorer:
        """Return the scorer with its final model."""
        scorer = self.entry.scorer.model_copy(deep=True)
        scorer.load(model_folder(upstream[model_key(self.model)].folder, None))
        return scorer

    def _scores_used(self, names: Iterable[str], cohort: str) -> list[str]:
        return [scores_key(self.entry.uses[name], cohort) for name in dict.fromkeys(names) if name in self.entry.uses]


@dataclass(frozen=True)
class ScorerStep(StepOfModel):
    """A step that fits or applies a scorer. It can take days, so it depends only on the values that the scorer sees."""

    def seen_inputs(self, upstream: Mapping[str, Snapshot]) -> dict[str, str]:
        photographs = self._photographs(upstream)
        all_together = {"(photographs)": digest(list(photographs.values()))} if photographs else {}
        return super().seen_inputs(upstream) | all_together

    def _code_with_scorer(self, *roots: object, unentered: Collection[str] = ()) -> Code:
        return code_of(
            [*roots, cohort_rows, self.entry.scorer],
            uncalled=_REPORTING_METHODS,
            unentered=[*_REPORTING_MODULES, *unentered],
            memory=self._memory("code"),
        )

    def _photographs(self, upstream: Mapping[str, Snapshot]) -> dict[str, str]:
        """Return the digests of its cohorts' photographs, if the scorer is given them."""
        if "image_path" not in variables_of(self.entry.scorer):
            return {}
        of_cohorts = (self._photographs_of(cohort, upstream) for cohort in self.cohorts)
        return {path: contents for digests in of_cohorts for path, contents in digests.items()}

    def _photographs_of(self, cohort: str, upstream: Mapping[str, Snapshot]) -> dict[str, str]:
        source = {cohort_key(cohort): upstream[cohort_key(cohort)]}
        memory = self.study.scratch / "digests" / f"{cohort_key(cohort)}.photographs.json"
        return self._once(
            f"photographs of {cohort}",
            source,
            lambda: photograph_digests(cohort_rows(self.study, cohort, source), memory),
        )

    def _values_digest(self, tables: Iterable[pl.DataFrame], upstream: Mapping[str, Snapshot]) -> str:
        photographs = self._photographs(upstream)
        return table_digest(with_contents(table, photographs) for table in tables)


@dataclass(frozen=True)
class ModelStep(ScorerStep):
    checks: ClassVar[Mapping[str, str]] = {
        "enough_to_learn_from": f"The training set has at least {_COMFORTABLE_CLASS} people of each class."
    }

    @property
    def key(self) -> str:
        return model_key(self.model)

    @property
    def description(self) -> str:
        origin = ", from a bundle" if self.entry.settings.bundle else ""
        if self.entry.train:
            origin = f", trained on {listed(self.entry.train)}"
        return f"The scorer {self.entry.scorer.name}{origin}."

    @property
    def cohorts(self) -> tuple[str, ...]:
        return self.entry.train

    @property
    def needs(self) -> tuple[str, ...]:
        scorer = self.entry.scorer
        names = [*(Expression(scorer.target).names if scorer.target else ()), *scorer.train_sample.variables]
        return tuple(key for cohort in self.cohorts for key in (cohort_key(cohort), *self._scores_used(names, cohort)))

    def settings(self) -> dict[str, Any]:
        entry = self.entry
        origin: dict[str, Any]
        if entry.settings.bundle:
            origin = {"bundle": relative_name(entry.settings.bundle, self.study.folder)}
        elif len(entry.train) > 1:
            overlaps = {cohort: stated for cohort, stated in entry.settings.overlaps.items() if cohort in entry.train}
            origin = {"train": list(entry.train), "overlaps": overlaps}
        else:
            origin = {"train": next(iter(entry.train), None)}
        own = self._dumped(entry.scorer, exclude=free_settings(type(entry.scorer)))
        if not entry.train and not entry.settings.bundle:
            # A fixed formula has no cohort upstream to tell it that the definition of an input has changed.
            derived = Card.of(entry.scorer, self.study.dictionary).model_dump(mode="json")["variables"]
            own |= {"derived_variables": derived} if derived else {}
        return {"scorer": entry.scorer.name, **origin, **own}

    def changed_settings(self, snapshot: Snapshot) -> list[str]:
        """A model of release 0.1.0 can be read though its scorer has since gained or lost a setting that is not set."""
        changed = super().changed_settings(snapshot)
        if snapshot.manifest.code_parts:
            return changed
        scorer, stored = self.entry.scorer, snapshot.manifest.settings
        unset = set(type(scorer).model_fields) - scorer.model_fields_set
        return [name for name in changed if name in self.settings() and (name in stored or name not in unset)]

    @cached_property
    def used_code(self) -> Code:
        if self.entry.settings.bundle:
            return self._code_with_scorer(unpack_bundle)
        return self._code_with_scorer(TrainingPlan if self.entry.train else Card)

    @property
    def can_be_carried_over(self) -> bool:
        return bool(self.entry.train)

    def basis(self, upstream: Mapping[str, Snapshot]) -> Any:
        if not self.entry.train:
            return super().basis(upstream)
        # The values show what `held_out_share` does, which with folds is nothing.
        settings = {name: value for name, value in self.settings().items() if name != "held_out_share"}
        settings["train_sample"] = self._dumped(self.entry.scorer.train_sample, exclude={"label"})
        files = sorted(self.inputs().values())
        return [settings, files, self._values_digest(self._plan(upstream).values(), upstream)]

    def sources(self, upstream: Mapping[str, Snapshot]) -> list[str]:
        return sorted(
            value for cohort in self.cohorts for value in upstream[cohort_key(cohort)].manifest.inputs.values()
        )

    def inputs(self) -> dict[str, str]:
        files = [self.entry.settings.bundle] if self.entry.settings.bundle else self.entry.scorer.files()
        return self._digests(files)

    def make(self, context: StepContext) -> Summary:
        if self.entry.settings.bundle:
            bundle = unpack_bundle(self.entry.settings.bundle, context.folder)
            return self._summary(bundle.card, bundle.notes, bundle.model_dump(include={"training_files", "validation"}))
        if not self.entry.train:
            nothing = Check(passed=True, detail="Nothing is learnt.")
            details = {"card": Card.of(self.entry.scorer, self.study.dictionary).model_dump()}
            return Summary(headline="a fixed formula", checks={"enough_to_learn_from": nothing}, details=details)

        plan = self._plan(context.upstream)
        if context.carried_over:
            for fold in plan.folds:
                shutil.copytree(model_folder(context.carried_over.folder, fold), model_folder(context.folder, fold))
        else:
            workspace = self.study.store.cache / "training" / context.fingerprint
            plan.fit(context.folder, context.progress, workspace)
            shutil.rmtree(workspace)
        trained, flows = plan.summarise(context.folder)
        trained.people.write_parquet(context.folder / "training.parquet")
        card = trained.card.model_copy(update={"recall_norms": self.study.recall_norms.name})
        dumped = {cohort: flow.model_dump(mode="json") for cohort, flow in flows.items()}
        return self._summary(card, trained.notes, {"flows": dumped})

    def _plan(self, upstream: Mapping[str, Snapshot]) -> TrainingPlan:
        def plan() -> TrainingPlan:
            cohorts = [cohort_rows(self.study, cohort, upstream, self.entry.uses) for cohort in self.cohorts]
            return TrainingPlan.of(engine_for(self.study, self.model), *cohorts, overlaps=self.entry.settings.overlaps)

        return self._once("plan", upstream, plan)

    def _summary(self, card: Card, notes: list[str], details: dict[str, Any]) -> Summary:
        details = {"card": card.model_dump(), "files_read": list(self.inputs()), **details}
        inputs, counts = counted(len(card.inputs), "input"), {"inputs": len(card.inputs)}
        if not card.people:
            return Summary(headline=f"trained with {inputs}", notes=notes, counts=counts, details=details)
        smallest = card.people if card.cases is None else min(card.cases, card.people - card.cases)
        classes = "" if card.cases is None else f" ({counted(card.cases, 'case')})"
        headline = f"trained on {counted(card.people, 'person', 'people')}{classes} with {inputs}"
        return Summary(
            headline=headline,
            notes=notes,
            counts={"people": card.people, **counts},
            checks={"enough_to_learn_from": Check(passed=smallest >= _COMFORTABLE_CLASS, detail=f"It was {headline}.")},
            details=details,
        )
