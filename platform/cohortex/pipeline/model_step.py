"""Train a model, or take it from a bundle."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from cohortex.pipeline.cluster import engine_for
from cohortex.pipeline.cohort_step import cohort_key, cohort_rows, scores_key
from cohortex.pipeline.fingerprints import code_digest
from cohortex.pipeline.step import Check, Step, StepContext, Summary, summary_of
from cohortex.scoring.bundle import unpack_bundle
from cohortex.scoring.card import Card
from cohortex.scoring.scorer import Scorer, free_settings
from cohortex.scoring.train import model_folder, train
from cohortex.settings import relative_name
from cohortex.store.snapshots import Snapshot
from cohortex.study import ModelEntry
from cohortex.tables.expression import Expression
from cohortex.wording import counted

_COMFORTABLE_CLASS = 30


def model_key(model: str) -> str:
    return f"models/{model}"


def card_of(snapshot: Snapshot) -> Card:
    return Card.model_validate(summary_of(snapshot).details["card"])


@dataclass(frozen=True)
class StepOfModel(Step):
    model: str

    @property
    def entry(self) -> ModelEntry:
        return self.study.models[self.model]

    def code(self) -> str:
        return code_digest(self.entry.scorer)

    def loaded_scorer(self, upstream: Mapping[str, Snapshot]) -> Scorer:
        """Return the scorer with its final model."""
        scorer = self.entry.scorer.model_copy(deep=True)
        scorer.load(model_folder(upstream[model_key(self.model)].folder, None))
        return scorer

    def _scores_used(self, names: Iterable[str], cohort: str) -> list[str]:
        return [scores_key(self.entry.uses[name], cohort) for name in dict.fromkeys(names) if name in self.entry.uses]


@dataclass(frozen=True)
class ModelStep(StepOfModel):
    checks: ClassVar[Mapping[str, str]] = {
        "enough_to_learn_from": f"The training set has at least {_COMFORTABLE_CLASS} people of each class."
    }

    @property
    def key(self) -> str:
        return model_key(self.model)

    @property
    def description(self) -> str:
        origin = (
            f", trained on {self.entry.train}"
            if self.entry.train
            else ", from a bundle"
            if self.entry.settings.bundle
            else ""
        )
        return f"The scorer {self.entry.scorer.name}{origin}."

    @property
    def cohorts(self) -> tuple[str, ...]:
        return (self.entry.train,) if self.entry.train else ()

    @property
    def needs(self) -> tuple[str, ...]:
        scorer, train = self.entry.scorer, self.entry.train
        names = [*(Expression(scorer.target).names if scorer.target else ()), *scorer.train_sample.variables]
        return (cohort_key(train), *self._scores_used(names, train)) if train else ()

    def settings(self) -> dict[str, Any]:
        entry = self.entry
        origin = (
            {"bundle": relative_name(entry.settings.bundle, self.study.folder)}
            if entry.settings.bundle
            else {"train": entry.train}
        )
        own = self._dumped(entry.scorer, exclude=free_settings(type(entry.scorer)))
        return {"scorer": entry.scorer.name, **origin, **own}

    def agrees_with(self, stored: Mapping[str, Any]) -> bool:
        """A model stays up to date when its scorer gains or loses a setting, until the study file sets the new one."""
        scorer = self.entry.scorer
        unset = set(type(scorer).model_fields) - scorer.model_fields_set
        return all(
            stored[name] == value if name in stored else name in unset for name, value in self.settings().items()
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

        cohort = cohort_rows(self.study, self.entry.train, context.upstream, self.entry.uses)
        workspace = self.study.store.cache / "training" / context.fingerprint
        engine = engine_for(self.study, self.model)
        trained, flow = train(engine, cohort, context.folder, context.progress, workspace)
        trained.people.with_columns(cohort=pl.lit(cohort.name)).write_parquet(context.folder / "training.parquet")
        shutil.rmtree(workspace)
        card = trained.card.model_copy(update={"recall_norms": self.study.recall_norms.name})
        return self._summary(card, trained.notes, {"flow": flow.model_dump(mode="json")})

    def _summary(self, card: Card, notes: list[str], details: dict[str, Any]) -> Summary:
        smallest = card.people if card.cases is None else min(card.cases, card.people - card.cases)
        classes = "" if card.cases is None else f" ({counted(card.cases, 'case')})"
        headline = (
            f"trained on {counted(card.people, 'person', 'people')}{classes} with {counted(len(card.inputs), 'input')}"
        )
        return Summary(
            headline=headline,
            notes=notes,
            counts={"people": card.people, "inputs": len(card.inputs)},
            checks={"enough_to_learn_from": Check(passed=smallest >= _COMFORTABLE_CLASS, detail=f"It was {headline}.")},
            details={"card": card.model_dump(), "files_read": list(self.inputs()), **details},
        )
