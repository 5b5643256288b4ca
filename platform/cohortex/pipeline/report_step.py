"""Draw a model's report from stored results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from cohortex.pipeline.cohort_step import cohort_key, scores_key
from cohortex.pipeline.evaluation_step import EvaluationStep, evaluation_key, results_of
from cohortex.pipeline.model_step import StepOfModel, card_of, model_key
from cohortex.pipeline.step import SITE, PageStep, StepContext, Summary, summary_of
from cohortex.scoring.flow import Flow
from cohortex.scoring.scorer import Scorer
from cohortex.scoring.spread import Shift
from cohortex.scoring.train import model_folder
from cohortex.sections import Evidence, Picture, Section
from cohortex.store.snapshots import Snapshot

if TYPE_CHECKING:
    from cohortex.reports.evaluated import Evaluated

PREVIEW = "preview.png"


@dataclass(frozen=True)
class ReportStep(StepOfModel, PageStep):
    @property
    def key(self) -> str:
        return f"reports/{self.model}"

    @property
    def description(self) -> str:
        return f"One offline HTML page on {self.model}, with its tables as CSV and its figures as SVG."

    @property
    def needs(self) -> tuple[str, ...]:
        return (model_key(self.model),)

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(evaluation_key(self.model, cohort) for cohort in self.entry.cohorts)

    def upstream(self, current: Mapping[str, Snapshot]) -> dict[str, Snapshot]:
        """It covers the cohorts that were evaluated, so one that failed does not cost the others their report."""
        keys = [
            key
            for cohort in self._evaluated(current)
            for key in (*EvaluationStep(self.study, self.model, cohort).needs[::-1], evaluation_key(self.model, cohort))
        ]
        return super().upstream(current) | {key: current[key] for key in keys}

    def settings(self) -> dict[str, Any]:
        scorer = self.entry.scorer
        return self._dumped(scorer, include=set(scorer.after_training), exclude_defaults=True)

    def make(self, context: StepContext) -> Summary:
        from cohortex.reports.drawing import house_style
        from cohortex.reports.evaluation_report import evaluation_sections
        from cohortex.reports.model_page import model_subject
        from cohortex.reports.pages import Report
        from cohortex.reports.privacy import paths_in
        from cohortex.reports.shift import shift_section

        model, cohorts = context.upstream[model_key(self.model)], self._evaluated(context.upstream)
        card, summary = card_of(model), summary_of(model)
        simulated = card.simulated or any(
            summary_of(context.upstream[cohort_key(name)]).details["simulated"] for name in cohorts
        )
        with house_style():
            subject = model_subject(
                self.entry.scorer,
                card,
                Flow.model_validate(summary.details["flow"]) if self.entry.train else None,
                summary.notes,
                [*self._own_sections(context.upstream, simulated), shift_section(self._shifts(context.upstream))],
                [snapshot.manifest for snapshot in context.upstream.values()],
                paths_in([*self.study.cohorts.values(), self.entry.scorer, self.entry.settings], self.study.folder),
            )
            sections = evaluation_sections(
                subject, [each for name in cohorts for each in self._evaluations(name, context.upstream)]
            )
            folder = context.folder / SITE / self.model
            Report(f"{subject.title}: {self.model}", sections, simulated, "../index.html").write(
                folder / "report.html", folder
            )
            pictures = {
                block.name: block for section in sections for block in section.blocks if isinstance(block, Picture)
            }
            if pictures:
                pictures.get("roc", next(iter(pictures.values()))).figure.savefig(context.folder / PREVIEW, dpi=80)
        return Summary(headline=f"reports/{self.model}/report.html", counts={"cohorts": len(cohorts)})

    def _evaluated(self, current: Mapping[str, Snapshot]) -> list[str]:
        return [cohort for cohort in self.entry.cohorts if evaluation_key(self.model, cohort) in current]

    def _evaluations(self, cohort: str, upstream: Mapping[str, Snapshot]) -> "list[Evaluated]":
        from cohortex.reports.evaluated import Evaluated

        snapshot, scores = (
            upstream[evaluation_key(self.model, cohort)],
            summary_of(upstream[scores_key(self.model, cohort)]),
        )
        metrics, effects, trials = (snapshot.read(name) for name in ("metrics", "effects", "trials"))
        return [
            Evaluated(
                cohort,
                results,
                metrics.filter(evaluation=results.name),
                effects.filter(evaluation=results.name),
                trials.filter(evaluation=results.name),
                scores.notes,
            )
            for results in results_of(snapshot)
        ]

    def _shifts(self, upstream: Mapping[str, Snapshot]) -> dict[str, list[Shift]]:
        found = (
            summary_of(upstream[evaluation_key(self.model, cohort)]).details["shifts"]
            for cohort in self._evaluated(upstream)
        )
        return {name: [Shift(**shift) for shift in shifts] for each in found for name, shifts in each.items()}

    def _own_sections(self, upstream: Mapping[str, Snapshot], simulated: bool) -> list[Section]:
        cohorts = self._evaluated(upstream)
        if type(self.entry.scorer).sections is Scorer.sections or not cohorts:
            return []

        def table(name: str) -> pl.DataFrame:
            snapshots = {cohort: upstream[evaluation_key(self.model, cohort)] for cohort in cohorts}
            return pl.concat(
                snapshot.read(name).with_columns(cohort=pl.lit(cohort)) for cohort, snapshot in snapshots.items()
            )

        def people(cohort: str, evaluation: str, variables: Sequence[str]) -> pl.DataFrame:
            step = EvaluationStep(self.study, self.model, cohort)
            scored = step.scored_cohort(upstream)
            rows, _ = scored.people(scored.evaluations(step.overrides)[evaluation], variables)
            return rows.drop("participant_id", "visit_id", "scan_id")

        scorer = self.entry.scorer.model_copy(deep=True)
        scorer.load(model_folder(upstream[model_key(self.model)].folder, None))
        return list(
            scorer.sections(Evidence(cohorts, self.entry.train, simulated, table("metrics"), table("effects"), people))
        )
