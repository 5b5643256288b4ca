"""Score a cohort with a model."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from cohortex.disclosure.groups import Count, Group, Priority, Tally
from cohortex.errors import ClusterError, ModelError
from cohortex.evaluation.scored_cohort import RECALIBRATED, ScoredCohort
from cohortex.explanation.importance import importance
from cohortex.pipeline.bundle_norms import norms_of_bundle, under_norms
from cohortex.pipeline.code import Code
from cohortex.pipeline.cohort_step import cohort_key, cohort_rows, scores_key
from cohortex.pipeline.compute import engine_for
from cohortex.pipeline.model_step import ScorerStep, card_of, model_key
from cohortex.pipeline.own_tables import own_tables, stored_tables, table_name, with_photographs
from cohortex.pipeline.step import Check, StepContext, Summary, summary_of
from cohortex.pipeline.tracebacks import safe_failure
from cohortex.scoring.apply import Model, Scoring
from cohortex.scoring.card import NO_PHOTOGRAPH, NO_SCAN
from cohortex.scoring.roles import Trainees
from cohortex.scoring.scorer import reads_pictures
from cohortex.scoring.site_correction import correct_sites
from cohortex.scoring.spread import FAR
from cohortex.scoring.train import model_folder
from cohortex.store.snapshots import Snapshot
from cohortex.wording import counted


@dataclass(frozen=True)
class ScoresStep(ScorerStep):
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
        cohorts = dict.fromkeys((*self.entry.train, self.cohort))
        is_recalibrated = self.cohort in self.entry.settings.recalibrate
        used = self._scores_used(
            self.entry.uses if is_recalibrated else self.entry.scorer.score_sample.variables, self.cohort
        )
        return (model_key(self.model), *map(cohort_key, cohorts), *used)

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(key for key in self.needs if key == cohort_key(self.cohort) or not key.startswith("cohorts/"))

    def settings(self) -> dict[str, Any]:
        settings, is_recalibrated = self.entry.settings, self.cohort in self.entry.settings.recalibrate
        reference = settings.site_correction.get(self.cohort)
        scorer = self.entry.scorer
        own = {"score_sample", *scorer.for_scoring, *(["evaluate_sample"] if is_recalibrated else [])}
        return (
            self._dumped(scorer, include=own)
            | {
                "overlaps": settings.overlaps.get(self.cohort),
                "site_correction": reference and self._dumped(reference),
                "recalibrate": is_recalibrated,
            }
            | ({} if settings.importance else {"importance": False})
            | ({"recalibrated_on": stated} if is_recalibrated and (stated := self._stated_reference()) else {})
        )

    def changed_settings(self, snapshot: Snapshot) -> list[str]:
        """Release 0.1.0 recorded a scorer's `for_scoring` settings with its model, and not with its scores."""
        unrecorded = () if snapshot.manifest.code_parts else self.entry.scorer.for_scoring
        return [name for name in super().changed_settings(snapshot) if name not in unrecorded]

    def _stated_reference(self) -> dict[str, Any]:
        primary = self.study.overrides(self.model, self.cohort).get("primary")
        return self._dumped(primary, include={"sample", "target", "score"}, exclude_unset=True) if primary else {}

    @cached_property
    def used_code(self) -> Code:
        is_recalibrated = self.cohort in self.entry.settings.recalibrate
        is_used = {
            "cohortex.evaluation": is_recalibrated,
            "cohortex.explanation": self._measures_importance,
        }
        return self._code_with_scorer(self, unentered=[package for package, used in is_used.items() if not used])

    @property
    def can_be_carried_over(self) -> bool:
        return True

    def basis(self, upstream: Mapping[str, Snapshot]) -> Any:
        model = upstream[model_key(self.model)].manifest
        scoring = self._once("scoring", upstream, lambda: self.scoring(upstream))
        saved = {name: checksum for name, checksum in model.checksums.items() if "/" in name}
        basis = [
            model.fingerprint,
            saved,
            _unlabelled(self.settings()),
            self._values_digest(scoring.values(), upstream),
        ]
        if self.cohort in self.entry.settings.recalibrate:
            # Who is recalibrated on is known only after scoring, so all that could decide it counts.
            basis.append([each.data_version for key, each in upstream.items() if key.endswith(f"/{self.cohort}")])
        return basis

    def make(self, context: StepContext) -> Summary:
        scoring = self._taken("scoring", context.upstream, lambda: self.scoring(context.upstream))
        scorer, file = self.entry.scorer, context.folder / "scores.parquet"
        if scoring.corrected_features is not None:
            scoring.corrected_features.write_parquet(context.folder / "corrected.parquet")
        if context.carried_over:
            scores = context.carried_over.read("scores")
            shutil.copyfile(context.carried_over.folder / file.name, file)
            own = {name: rows.collect() for name, rows in stored_tables(scorer, context.carried_over).items()}
        else:
            scores = scoring.scores(context.progress)
            own = dict(own_tables(scorer, scores))
            scores = scores.drop(scorer.tables, strict=False)
            if self.cohort in self.entry.settings.recalibrate:
                scores = scores.with_columns(self._recalibrated(scoring, scores))
            scores.write_parquet(file)
        for column, rows in own.items():
            # Carried-over scores may be of photographs that have since been renamed.
            named = with_photographs(rows, scoring.cohort)
            named.write_parquet(context.folder / f"{table_name(scorer, column)}.parquet")

        summary = _scores_summary(scores, is_training_cohort=self.cohort in self.entry.train)
        if self._measures_importance:
            summary.notes += self._write_importance(context, scoring, scores)
        summary.details["audited_counts"] = {"people_scored": _people_scored(scores, self.cohort, context.folder)}
        summary.details["card"] = scoring.model.card.model_dump()
        return summary

    def scoring(self, upstream: Mapping[str, Snapshot]) -> Scoring:
        snapshot = upstream[model_key(self.model)]
        trainees = self._once("trainees", upstream, lambda: self._trainees(upstream))
        model = Model(engine_for(self.study, self.model), card_of(snapshot), snapshot.folder, trainees)
        cohort = cohort_rows(self.study, self.cohort, upstream, self.entry.uses)
        if self.entry.settings.bundle:
            stored = self.study.recall_norms
            trained = norms_of_bundle(model.card, self.entry.scorer, model_folder(snapshot.folder, None), stored)
            cohort = under_norms(cohort, stored, trained)
        if reference := self.entry.settings.site_correction.get(self.cohort):
            return Scoring(model, cohort, *correct_sites(cohort, model.card.site_reference, reference))
        return Scoring(model, cohort)

    @property
    def _measures_importance(self) -> bool:
        return self.entry.settings.importance and not reads_pictures(self.entry.scorer)

    def _write_importance(self, context: StepContext, scoring: Scoring, scores: pl.DataFrame) -> list[str]:
        """Write the table `importance`, or return a note on why not. The scores are good without it."""
        earlier, file = context.carried_over, context.folder / "importance.parquet"
        if earlier and file.stem in earlier.table_files():
            shutil.copyfile(earlier.folder / file.name, file)
            return []
        try:
            measured = importance(scoring.model, scoring.scorable_visits, scores)
        except ClusterError:
            raise
        except Exception as error:
            # A scorer may refuse rows that mix two people's inputs.
            return [f"The inputs' importance was not measured. {safe_failure(error, self.key, self.study.store)}"]
        measured.write_parquet(file)
        return []

    def _recalibrated(self, scoring: Scoring, scores: pl.DataFrame) -> pl.Series:
        from cohortex.evaluation.recalibration import recalibrated

        if (scores["role"] == "unknown").any():
            raise ModelError(
                f"{self.cohort} cannot be recalibrated on people whom the model may have been trained on. "
                f"If it was not, set overlaps.{self.cohort} = false."
            )
        scorer = self.entry.scorer.with_recorded_output(scoring.model.card.output)
        scored = ScoredCohort(scorer, scoring.cohort, scores, self.cohort in self.entry.train)
        primary = scored.evaluations(self.study.overrides(self.model, self.cohort))["primary"]
        column = "score" if primary.score == RECALIBRATED else primary.score
        original = primary.model_copy(update={"score": column})
        people, _ = scored.people(original, [])
        labelled = people.drop_nulls("truth")
        return recalibrated(scores.with_columns(score=column), labelled, scored.output(original), self.cohort)

    def _trainees(self, upstream: Mapping[str, Snapshot]) -> Trainees:
        model, overlaps = upstream[model_key(self.model)], self.entry.settings.overlaps
        if self.entry.settings.bundle:
            return Trainees(overlaps={self.cohort: self._resembles_bundled(upstream), **overlaps})
        cohorts = [cohort_rows(self.study, cohort, upstream) for cohort in self.entry.train]
        return Trainees(model.read("training") if cohorts else None, cohorts, overlaps)

    def _resembles_bundled(self, upstream: Mapping[str, Snapshot]) -> bool:
        """Tell whether a bundle was trained on this cohort's source, a cohort of its name, or one of its files."""
        model, files = upstream[model_key(self.model)], upstream[cohort_key(self.cohort)].manifest.inputs.values()
        trained_on = card_of(model).training_cohorts
        is_alike = self.cohort in trained_on or self.study.cohorts[self.cohort].name in trained_on.values()
        return is_alike or not set(files).isdisjoint(summary_of(model).details["training_files"])


def _unlabelled(settings: Any) -> Any:
    """Return settings without the `label` of any sample among them."""
    if not isinstance(settings, dict):
        return settings
    return {name: _unlabelled(value) for name, value in settings.items() if name != "label"}


def _people_scored(scores: pl.DataFrame, cohort: str, folder: Path) -> Count:
    """Count the people who have any score, and save the request for that count to be published."""
    tally = Tally(cohort)
    people = scores.group_by("participant_id").agg(is_scored=pl.col("score").is_not_null().any())
    count = Group.of(people, people["participant_id"], tally).where("is_scored").publish(Priority.COHORT)
    tally.save(folder)
    return count


def _scores_summary(scores: pl.DataFrame, *, is_training_cohort: bool) -> Summary:
    scored = scores.drop_nulls("score")
    reasons = dict(scores["reason"].drop_nulls().value_counts().sort("count", "reason", descending=True).rows())
    unexpected = {
        why: n
        for why, n in reasons.items()
        if why not in (NO_SCAN, NO_PHOTOGRAPH) and not why.startswith(("outside", "not the"))
    }
    flags = dict(scored["flags"].explode().drop_nulls().value_counts().sort("flags").rows())
    outside = {flag: n for flag, n in flags.items() if flag == FAR or flag.endswith("outside_training_range")}

    notes = [f"Nobody could be scored: {next(iter(unexpected or reasons))}."] if scored.is_empty() else []
    if (scored["role"] == "unknown").any():
        notes.append("The model may have been trained on some of these people, so no figure is given. See `overlaps`.")
    elif not is_training_cohort and (scored["role"] != "external").any():
        notes.append("Some of these people were in the training set too. They count in no figure. See `overlaps`.")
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
