"""Evaluate a model's scores in one cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl
from pydantic import TypeAdapter

from cohortex.evaluation.results import Results, headline_metric
from cohortex.formatting import interval
from cohortex.pipeline.cohort_step import cohort_key, cohort_rows, scores_key
from cohortex.pipeline.model_step import StepOfModel, card_of
from cohortex.pipeline.step import Check, StepContext, Summary
from cohortex.scoring.evaluation import Evaluation
from cohortex.store.snapshots import Snapshot
from cohortex.wording import counted, preview

if TYPE_CHECKING:
    from cohortex.evaluation.of_cohort import ScoredCohort

_RESULTS = "results.json"


def evaluation_key(model: str, cohort: str) -> str:
    return f"evaluations/{model}/{cohort}"


def results_of(snapshot: Snapshot) -> list[Results]:
    return TypeAdapter(list[Results]).validate_json((snapshot.folder / _RESULTS).read_bytes())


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
        return (
            scores_key(self.model, self.cohort),
            cohort_key(self.cohort),
            *self._scores_used(self.entry.uses, self.cohort),
        )

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(key for key in self.needs if key.startswith("scores/"))

    @property
    def overrides(self) -> dict[str, Evaluation]:
        return self.study.overrides(self.model, self.cohort)

    def settings(self) -> dict[str, Any]:
        overrides = {name: self._dumped(settings, exclude_unset=True) for name, settings in self.overrides.items()}
        return self._dumped(self.entry.scorer, include={"evaluate_sample", "threshold"}) | {"evaluations": overrides}

    def scored_cohort(self, upstream: Mapping[str, Snapshot]) -> "ScoredCohort":
        from cohortex.evaluation.of_cohort import ScoredCohort

        scores = upstream[scores_key(self.model, self.cohort)].read("scores")
        return ScoredCohort(
            self.entry.scorer,
            cohort_rows(self.study, self.cohort, upstream, self.entry.uses),
            scores,
            self.cohort == self.entry.train,
        )

    def make(self, context: StepContext) -> Summary:
        scored = self.scored_cohort(context.upstream)
        evaluations = scored.evaluations(self.overrides)
        ledgers = [scored.evaluate(name, each, context.progress) for name, each in evaluations.items()]
        metrics, effects = pl.concat(each.metrics for each in ledgers), pl.concat(each.effects for each in ledgers)
        metrics.write_parquet(context.folder / "metrics.parquet")
        effects.write_parquet(context.folder / "effects.parquet")
        pl.concat(each.trials for each in ledgers).write_parquet(context.folder / "trials.parquet")
        (context.folder / _RESULTS).write_bytes(
            TypeAdapter(list[Results]).dump_json([each.results for each in ledgers])
        )
        summary = _summary(ledgers[0].results, metrics, effects)
        summary.details["shifts"] = self._shifts(scored, evaluations["primary"], context.upstream)
        return summary

    def _shifts(self, scored: "ScoredCohort", primary: Evaluation, upstream: Mapping[str, Snapshot]) -> dict[str, Any]:
        from cohortex.evaluation.shifts import input_shifts

        scores = upstream[scores_key(self.model, self.cohort)]
        corrected = scores.read("corrected") if self.cohort in self.entry.settings.site_correction else None
        found = input_shifts(scored, primary, card_of(scores), corrected)
        return {name: [shift.model_dump() for shift in shifts] for name, shifts in found.items()}


def _summary(primary: Results, metrics: pl.DataFrame, effects: pl.DataFrame) -> Summary:
    from cohortex.evaluation.progression import headline_ratio, ratio_in_words

    figure = headline_metric(metrics)
    ratio = headline_ratio(effects) if primary.output.kind == "risk" or not figure else None
    parts = [counted(primary.flow.included, "person", "people")]
    if ratio:
        parts.append(ratio_in_words(ratio))
    if figure:
        parts.append(f"{figure['metric'].upper()} {interval(figure, 3)} in {figure['n']:,}")
    if outcomes := effects.filter(pl.col("family") != "cox")["outcome"].n_unique():
        parts.append(counted(outcomes, "outcome"))
    failed = effects.filter(pl.col("term") == "positive").drop_nulls("reason").unique("outcome", maintain_order=True)
    causes = [
        f"{preview(rows['outcome'], 3)}: {reason}" for (reason,), rows in failed.group_by("reason", maintain_order=True)
    ]
    return Summary(
        headline=", ".join(parts),
        notes=[*primary.cautions, *(found.caution for found in primary.progression.values() if found.caution)],
        counts={"people": primary.flow.included} | ({figure["metric"]: figure["value"]} if figure else {}),
        checks={
            "better_than_chance": Check(
                passed=not _may_be_chance(ratio, figure),
                detail=parts[1] if ratio or figure else "There is no reference.",
            ),
            "all_estimated": Check(passed=not causes, detail="; ".join(causes) or "None failed."),
        },
        details={"follow_up": ratio_in_words(ratio)} if ratio else {},
    )


def _may_be_chance(ratio: Mapping[str, Any] | None, figure: Mapping[str, Any] | None) -> bool:
    if ratio:
        return bool(ratio["lower"] <= 1)
    if figure is None or figure["lower"] is None:
        return False
    return bool(figure["lower"] <= (0.5 if figure["metric"] == "auc" else 0))
