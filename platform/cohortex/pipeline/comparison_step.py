"""Set the scores side by side, where a cohort has several."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from cohortex.evaluation.results import COMPARISONS
from cohortex.pipeline.cohort_step import cohort_key
from cohortex.pipeline.evaluation_step import EvaluationStep, evaluation_key
from cohortex.pipeline.step import SITE, PageStep, StepContext, Summary, summary_of
from cohortex.store.snapshots import Snapshot
from cohortex.wording import counted


@dataclass(frozen=True)
class ComparisonStep(PageStep):
    @property
    def key(self) -> str:
        return "comparisons/report"

    @property
    def description(self) -> str:
        return "How the models' scores agree, and which tells cases from controls better in the same people."

    @property
    def pairs(self) -> list[tuple[str, str, str]]:
        """Each cohort with two models that score it."""
        scoring = {
            cohort: [name for name, entry in self.study.models.items() if cohort in entry.cohorts]
            for cohort in self.study.cohorts
        }
        return [(cohort, *pair) for cohort, models in scoring.items() for pair in combinations(models, 2)]

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(evaluation_key(model, cohort) for cohort, *models in self.pairs for model in models))

    def upstream(self, current: Mapping[str, Snapshot]) -> dict[str, Snapshot]:
        """It is made from the evaluations, so that a change of threshold or target reaches it."""
        steps = [EvaluationStep(self.study, model, cohort) for cohort, *models in self.pairs for model in models]
        return {key: current[key] for step in steps if step.key in current for key in (step.key, *step.needs)}

    def settings(self) -> dict[str, Any]:
        return {}

    def make(self, context: StepContext) -> Summary:
        from cohortex.evaluation.side_by_side import Compared, compare
        from cohortex.reports.pages import Report
        from cohortex.reports.side_by_side import comparison_sections

        def compared(model: str, cohort: str) -> Compared:
            step = EvaluationStep(self.study, model, cohort)
            scored = step.scored_cohort(context.upstream)
            return Compared(scored, scored.evaluations(step.overrides)["primary"])

        rows = [
            {"cohort": cohort, "model": models[0], "other_model": models[1], **row}
            for cohort, *models in self.pairs
            if all(evaluation_key(model, cohort) in context.upstream for model in models)
            for row in compare(*(compared(model, cohort) for model in models))
        ]
        table = pl.DataFrame(rows, COMPARISONS)
        table.write_parquet(context.folder / "comparisons.parquet")
        cohorts = [context.upstream[key] for key in map(cohort_key, self.study.cohorts) if key in context.upstream]
        simulated = any(summary_of(cohort).details["simulated"] for cohort in cohorts)
        site = context.folder / SITE
        Report("Scores side by side", comparison_sections(table), simulated, "index.html").write(
            site / "scores.html", site / "scores.files"
        )
        pairs = table.select("cohort", "model", "other_model").n_unique()
        return Summary(headline=f"reports/scores.html, {counted(pairs, 'pair')}", counts={"pairs": pairs})
