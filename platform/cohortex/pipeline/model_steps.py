"""Train a model, and score a cohort with it."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from cohortex.pipeline.cohort_step import cohort_key, cohort_rows, scores_key
from cohortex.pipeline.fingerprints import code_digest
from cohortex.pipeline.step import Check, Step, Summary, Work, summary_of
from cohortex.scoring.apply import Model, score
from cohortex.scoring.bundle import unpack_bundle
from cohortex.scoring.card import NO_PHOTOGRAPH, NO_SCAN, Card
from cohortex.scoring.scorer import AFTER_TRAINING
from cohortex.scoring.train import train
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
            f", trained on {self.entry.train}" if self.entry.train else ", from a bundle" if self.entry.bundle else ""
        )
        return f"The scorer {self.entry.scorer.name}{origin}."

    @property
    def needs(self) -> tuple[str, ...]:
        scorer, train = self.entry.scorer, self.entry.train
        names = [*(Expression(scorer.target).names if scorer.target else ()), *scorer.train_sample.variables]
        return (cohort_key(train), *self._scores_used(names, train)) if train else ()

    def settings(self) -> dict[str, Any]:
        entry = self.entry
        origin = {"bundle": relative_name(entry.bundle, self.study.folder)} if entry.bundle else {"train": entry.train}
        return {"scorer": entry.scorer.name, **origin, **self._dumped(entry.scorer, exclude=AFTER_TRAINING)}

    def inputs(self) -> dict[str, str]:
        files = [self.entry.bundle] if self.entry.bundle else self.entry.scorer.files()
        return self._digests(files)

    def make(self, work: Work) -> Summary:
        if self.entry.bundle:
            bundle = unpack_bundle(self.entry.bundle, work.folder)
            return self._summary(bundle.card, bundle.notes, bundle.model_dump(include={"training_files", "validation"}))
        if not self.entry.train:
            nothing = Check(passed=True, detail="Nothing is learnt.")
            details = {"card": Card.of(self.entry.scorer, self.study.dictionary).model_dump()}
            return Summary(headline="a fixed formula", checks={"enough_to_learn_from": nothing}, details=details)

        cohort = cohort_rows(self.study, self.entry.train, work.upstream, self.entry.uses)
        workspace = self.study.store.cache / "training" / work.fingerprint
        trained = train(self.entry.scorer, cohort, work.folder, work.progress, workspace)
        trained.people.with_columns(cohort=pl.lit(cohort.name)).write_parquet(work.folder / "training.parquet")
        shutil.rmtree(workspace)
        return self._summary(trained.card, trained.notes, {"flow": trained.flow.model_dump()})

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


@dataclass(frozen=True)
class ScoresStep(StepOfModel):
    cohort: str

    checks: ClassVar[Mapping[str, str]] = {
        "everyone_scored": "Every visit that has the model's kind of data has a score.",
        "within_training_range": "Nobody lies outside the range that the model was trained on.",
    }

    @property
    def key(self) -> str:
        return scores_key(self.model, self.cohort)

    @property
    def description(self) -> str:
        return f"The scores that {self.model} gives {self.cohort}, or for each visit the reason that it has none."

    @property
    def needs(self) -> tuple[str, ...]:
        cohorts = dict.fromkeys(filter(None, (self.entry.train, self.cohort)))
        used = self._scores_used(self.entry.scorer.score_sample.variables, self.cohort)
        return (model_key(self.model), *map(cohort_key, cohorts), *used)

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(key for key in self.needs if key == cohort_key(self.cohort) or not key.startswith("cohorts/"))

    def settings(self) -> dict[str, Any]:
        return self._dumped(self.entry.scorer, include={"score_sample"}) | {
            "overlaps": self.entry.overlaps.get(self.cohort)
        }

    def make(self, work: Work) -> Summary:
        snapshot, train = work.upstream[model_key(self.model)], self.entry.train
        model = Model(
            self.entry.scorer,
            card_of(snapshot),
            snapshot.folder,
            snapshot.read("training") if train else None,
            cohort_rows(self.study, train, work.upstream) if train else None,
            self._may_overlap(work.upstream),
        )
        scores = score(model, cohort_rows(self.study, self.cohort, work.upstream, self.entry.uses), work.progress)
        scores.write_parquet(work.folder / "scores.parquet")
        return _scores_summary(scores, is_training_cohort=self.cohort == train)

    def _may_overlap(self, upstream: Mapping[str, Snapshot]) -> bool:
        """Tell whether a bundle was trained on this cohort's source, a cohort of its name, or one of its files."""
        if not self.entry.bundle:
            return False
        model, files = upstream[model_key(self.model)], upstream[cohort_key(self.cohort)].manifest.inputs.values()
        card = card_of(model)
        is_alike = card.source == self.study.cohorts[self.cohort].name or card.trained_on == self.cohort
        return self.entry.overlaps.get(
            self.cohort, is_alike or not set(files).isdisjoint(summary_of(model).details["training_files"])
        )


def _scores_summary(scores: pl.DataFrame, *, is_training_cohort: bool) -> Summary:
    scored = scores.drop_nulls("score")
    reasons = dict(scores["reason"].drop_nulls().value_counts().sort("count", "reason", descending=True).rows())
    unexpected = {
        why: n
        for why, n in reasons.items()
        if why not in (NO_SCAN, NO_PHOTOGRAPH) and not why.startswith(("outside", "not the"))
    }
    flags = dict(scored["flags"].explode().drop_nulls().value_counts().sort("flags").rows())
    outside = {flag: n for flag, n in flags.items() if flag.endswith("outside_training_range")}

    notes = [f"Nobody could be scored: {next(iter(unexpected or reasons))}."] if scored.is_empty() else []
    notes += [f"Most scores are flagged {flag}." for flag, n in flags.items() if n * 2 > scored.height]
    if (scored["role"] == "unknown").any():
        notes.append("The bundle may have been trained on some of these people, so no figure is given. See `overlaps`.")
    elif not is_training_cohort and (scored["role"] != "external").any():
        notes.append("Some of these people were in the training set too. They count in no figure.")
    return Summary(
        headline=f"{scored.height:,} of {counted(scores.height, 'visit')} scored",
        notes=notes,
        counts={"visits": scores.height, "scored": scored.height, "people_scored": scored["participant_id"].n_unique()},
        checks={
            "everyone_scored": Check(
                passed=not unexpected and scored.height > 0, detail=_listed(unexpected or reasons)
            ),
            "within_training_range": Check(passed=not outside, detail=_listed(outside)),
        },
        details={"reasons": reasons, "flags": flags},
    )


def _listed(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{what}: {count:,}" for what, count in counts.items()) or "None."
