"""Train a model, and score a cohort with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from cohortex.pipeline.cohort_step import cohort_key, cohort_rows
from cohortex.pipeline.fingerprints import code_digest
from cohortex.pipeline.step import Check, Step, Summary, Work, summary_of
from cohortex.scoring.apply import Model, score
from cohortex.scoring.card import NO_SCAN, Card
from cohortex.scoring.train import train, untrained_card
from cohortex.store.snapshots import Snapshot
from cohortex.study import ModelEntry
from cohortex.wording import counted

_AFTER_TRAINING = {"score_sample", "evaluate_sample", "threshold"}
_COMFORTABLE_CLASS = 30


def model_key(model: str) -> str:
    return f"models/{model}"


def scores_key(model: str, cohort: str) -> str:
    return f"scores/{model}/{cohort}"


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
        trained = f", trained on {self.entry.train}" if self.entry.train else ""
        return f"The scorer {self.entry.scorer.name}{trained}."

    @property
    def needs(self) -> tuple[str, ...]:
        return (cohort_key(self.entry.train),) if self.entry.train else ()

    def settings(self) -> dict[str, Any]:
        scorer = self.entry.scorer
        return {"scorer": scorer.name, "train": self.entry.train, **self._dumped(scorer, exclude=_AFTER_TRAINING)}

    def make(self, work: Work) -> Summary:
        scorer = self.entry.scorer
        if not self.entry.train:
            nothing = Check(passed=True, detail="Nothing is learnt.")
            details = {"card": untrained_card(scorer, self.study.dictionary).model_dump()}
            return Summary(headline="a fixed formula", checks={"enough_to_learn_from": nothing}, details=details)

        trained = train(scorer, cohort_rows(self.study, self.entry.train, work.upstream), work.folder, work.progress)
        card = trained.card
        trained.people.with_columns(cohort=pl.lit(card.trained_on)).write_parquet(work.folder / "training.parquet")
        smallest = card.people if card.cases is None else min(card.cases, card.people - card.cases)
        classes = "" if card.cases is None else f" ({counted(card.cases, 'case')})"
        headline = (
            f"trained on {counted(card.people, 'person', 'people')}{classes} with {counted(len(card.inputs), 'input')}"
        )
        return Summary(
            headline=headline,
            notes=trained.notes,
            counts={"people": card.people, "inputs": len(card.inputs), "folds": scorer.folds},
            checks={"enough_to_learn_from": Check(passed=smallest >= _COMFORTABLE_CLASS, detail=f"It was {headline}.")},
            details={"card": card.model_dump(), "flow": trained.flow.model_dump()},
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
        return (model_key(self.model), *map(cohort_key, cohorts))

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return (model_key(self.model), cohort_key(self.cohort))

    def settings(self) -> dict[str, Any]:
        return self._dumped(self.entry.scorer, include={"score_sample"})

    def make(self, work: Work) -> Summary:
        snapshot, train = work.upstream[model_key(self.model)], self.entry.train
        model = Model(
            self.entry.scorer,
            card_of(snapshot),
            snapshot.folder,
            snapshot.read("training") if train else None,
            cohort_rows(self.study, train, work.upstream) if train else None,
        )
        scores = score(model, cohort_rows(self.study, self.cohort, work.upstream), work.progress)
        scores.write_parquet(work.folder / "scores.parquet")
        return _scores_summary(scores, is_training_cohort=self.cohort == train)


def _scores_summary(scores: pl.DataFrame, *, is_training_cohort: bool) -> Summary:
    scored = scores.drop_nulls("score")
    reasons = dict(scores["reason"].drop_nulls().value_counts().sort("count", "reason", descending=True).rows())
    unexpected = {why: n for why, n in reasons.items() if why != NO_SCAN and not why.startswith(("outside", "not the"))}
    flags = dict(scored["flags"].explode().drop_nulls().value_counts().sort("flags").rows())
    outside = {flag: n for flag, n in flags.items() if flag.endswith("outside_training_range")}

    notes = [f"Nobody could be scored: {next(iter(unexpected or reasons))}."] if scored.is_empty() else []
    notes += [f"Most scores are flagged {flag}." for flag, n in flags.items() if n * 2 > scored.height]
    if not is_training_cohort and (scored["role"] != "external").any():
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
