"""Evaluate a model's scores in one cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from cohortex.pipeline.cohort_step import cohort_key, cohort_rows
from cohortex.pipeline.model_steps import StepOfModel, scores_key
from cohortex.pipeline.step import Check, Summary, Work
from cohortex.scoring.sample import Sample
from cohortex.scoring.scorer import reference_of


def evaluation_key(model: str, cohort: str) -> str:
    return f"evaluations/{model}/{cohort}"


@dataclass(frozen=True)
class EvaluationStep(StepOfModel):
    cohort: str

    checks: ClassVar[Mapping[str, str]] = {
        "better_than_chance": "Where there is a reference, the AUC's 95% interval lies above 0.5."
    }

    @property
    def key(self) -> str:
        return evaluation_key(self.model, self.cohort)

    @property
    def description(self) -> str:
        return f"How well {self.model} does in {self.cohort}, on people that it never saw."

    @property
    def needs(self) -> tuple[str, ...]:
        return (scores_key(self.model, self.cohort), cohort_key(self.cohort))

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return (scores_key(self.model, self.cohort),)

    def settings(self) -> dict[str, Any]:
        return self._dumped(self.entry.scorer, include={"evaluate_sample", "threshold"})

    def make(self, work: Work) -> Summary:
        from cohortex.evaluation.evaluate import evaluate

        scorer = self.entry.scorer
        cohort = cohort_rows(self.study, self.cohort, work.upstream)
        sample = scorer.evaluate_sample or (scorer.train_sample if self.cohort == self.entry.train else Sample())
        scores = work.upstream[scores_key(self.model, self.cohort)].read("scores")
        results, metrics = evaluate(scores, cohort, sample, reference_of(scorer, cohort.measured), scorer.threshold)
        metrics.write_parquet(work.folder / "metrics.parquet")
        (work.folder / "results.json").write_text(results.model_dump_json(), encoding="utf-8")

        auc = next(metrics.filter(pl.col("metric") == "auc").drop_nulls("lower").iter_rows(named=True), None)
        headline = "no reference to judge the scores against"
        if auc:
            headline = f"AUC {auc['value']:.3f} ({auc['lower']:.3f} to {auc['upper']:.3f}) in {auc['n']:,} people"
        return Summary(
            headline=headline,
            counts={"people": results.flow.included} | ({"auc": auc["value"]} if auc else {}),
            checks={"better_than_chance": Check(passed=not auc or auc["lower"] > 0.5, detail=headline)},
        )
