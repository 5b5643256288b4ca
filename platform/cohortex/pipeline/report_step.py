"""Draw a model's report from stored results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import polars as pl

from cohortex.analysis.rows import EFFECTS, METRICS, ResultTable
from cohortex.disclosure.control import Disclosure
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.pipeline.cohort_step import cohort_key, scores_key
from cohortex.pipeline.evaluation_step import EvaluationStep
from cohortex.pipeline.model_step import card_of, flows_of, model_key
from cohortex.pipeline.pooling_step import StepOverCohorts, pooled_figures_of, pooled_key
from cohortex.pipeline.step import SITE, PageStep, StepContext, Summary, summary_of
from cohortex.presentation.formatting import listed, spelt
from cohortex.presentation.labels import Labels
from cohortex.presentation.sections import DrawnPicture, Evidence, Section
from cohortex.reports.unaudited import masking
from cohortex.scoring.scorer import Scorer
from cohortex.store.snapshots import Snapshot

if TYPE_CHECKING:
    from cohortex.reports.evaluation_report import ScoreDescription
    from cohortex.reports.section_tasks import SectionMaker

PREVIEW = "preview.svg"


@dataclass(frozen=True)
class ReportStep(StepOverCohorts, PageStep):
    @property
    def key(self) -> str:
        return f"reports/{self.model}"

    @property
    def description(self) -> str:
        return f"One offline HTML page on {self.model}, with its tables as CSV and its figures as SVG."

    @property
    def cohorts(self) -> tuple[str, ...]:
        return self.entry.cohorts

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return (*super().shown_upstream, *([pooled_key(self.model)] if len(self.cohorts) > 1 else []))

    def upstream(self, current: Mapping[str, Snapshot]) -> dict[str, Snapshot]:
        return super().upstream(current) | {key: current[key] for key in self.shown_upstream if key in current}

    def settings(self) -> dict[str, Any]:
        scorer = self.entry.scorer
        return self._dumped(scorer, include=set(scorer.after_training), exclude_defaults=True)

    @property
    def is_one_task(self) -> bool:
        return False

    def make(self, context: StepContext) -> Summary:
        from cohortex.reports.evaluation_report import evaluation_report
        from cohortex.reports.first_screen import verdicts
        from cohortex.reports.index_page import VERDICTS
        from cohortex.reports.pages import write_page

        folder, smallest = context.folder / SITE / self.model, self.study.smallest_count
        with masking(smallest):
            score, evaluations = self.described(context.upstream, context.disclosure)
            found = verdicts(evaluations, score.roles)
        report = evaluation_report(score, evaluations, self.labels, smallest, progress=context.progress)
        write_page(report, folder / "report.html", folder)
        if preview := _preview(report.sections):
            (context.folder / PREVIEW).write_bytes(preview.svg)
        return Summary(
            headline=f"reports/{self.model}/report.html",
            counts={"cohorts": len(found)},
            details={"verdicts": VERDICTS.dump_python(found)},
        )

    def described(
        self, upstream: Mapping[str, Snapshot], disclosure: Disclosure
    ) -> "tuple[ScoreDescription, list[PublishedEvaluation]]":
        """Return what may be published of the model and of its evaluations."""
        from cohortex.reports.model_page import describe_model
        from cohortex.reports.pooled_section import with_pooled
        from cohortex.reports.privacy import paths_in

        steps, trained = self._evaluated(upstream), summary_of(upstream[model_key(self.model)])
        scorer = self.loaded_scorer(upstream) if self._draws_on_the_model else self.entry.scorer
        own_analyses = list(scorer.analyses())
        evaluations = [
            replace(each, labels=self.labels)
            for step in steps
            for each in step.published(upstream, own_analyses, disclosure)
        ]
        score = describe_model(
            scorer,
            card_of(upstream[model_key(self.model)]),
            flows_of(upstream[model_key(self.model)]),
            [step.cohort for step in steps],
            [snapshot.manifest for snapshot in upstream.values()],
            paths_in([*self.study.cohorts.values(), self.entry.scorer, self.entry.settings], self.study.folder),
            disclosure,
            self.labels,
        )
        sections: list[SectionMaker] = [partial(self._importance, upstream)]
        if steps and type(scorer).sections is not Scorer.sections:
            sections.insert(0, partial(self._scorers_sections, upstream, evaluations))
        subtitle = f"The study's model \u201c{spelt(self.model)}\u201d"
        doubts, simulated = [*trained.notes, *score.doubts], self._is_simulated(upstream)
        score = replace(score, subtitle=subtitle, doubts=doubts, sections=sections, simulated=simulated)
        if pooled := upstream.get(pooled_key(self.model)):
            score = with_pooled(score, pooled_figures_of(pooled, evaluations, disclosure), summary_of(pooled).notes)
        return score, evaluations

    @cached_property
    def labels(self) -> Labels:
        from cohortex.reports.vocabulary import labels_of_study

        return labels_of_study(self.study).extended(self.entry.scorer.vocabulary)

    def _scorers_sections(
        self, upstream: Mapping[str, Snapshot], evaluations: Sequence[PublishedEvaluation]
    ) -> Iterable[Section]:
        """It loads the model itself, which can be far too large to send to every worker."""
        return self.loaded_scorer(upstream).sections(self._evidence(upstream, evaluations))

    def _importance(self, upstream: Mapping[str, Snapshot]) -> list[Section]:
        from cohortex.reports.importance_section import importance_sections

        scores = {step.cohort: upstream[scores_key(self.model, step.cohort)] for step in self._evaluated(upstream)}
        # Release 0.1.0 measured no importance.
        tables = {name: each.read("importance") for name, each in scores.items() if "importance" in each.table_files()}
        return importance_sections(tables, self.entry.scorer.adjusted_for(), self.labels, self.study.smallest_count)

    def _is_simulated(self, upstream: Mapping[str, Snapshot]) -> bool:
        cohorts = [summary_of(upstream[cohort_key(step.cohort)]) for step in self._evaluated(upstream)]
        return card_of(upstream[model_key(self.model)]).simulated or any(each.details["simulated"] for each in cohorts)

    @property
    def _draws_on_the_model(self) -> bool:
        kind = type(self.entry.scorer)
        return kind.analyses is not Scorer.analyses or kind.sections is not Scorer.sections

    def _evidence(self, upstream: Mapping[str, Snapshot], evaluations: Sequence[PublishedEvaluation]) -> Evidence:
        def table(of: ResultTable) -> pl.DataFrame:
            rows = [
                row | {"n": row["n"].people, "cohort": each.cohort}
                for each in evaluations
                for row in each.results.rows(of.name)
            ]
            return pl.DataFrame(rows, {**of.schema, "cohort": pl.String})

        def people(cohort: str, evaluation: str, variables: Sequence[str]) -> pl.DataFrame:
            step = EvaluationStep(self.study, self.model, cohort)
            scored = step.scored_cohort(upstream)
            rows, _ = scored.people(scored.evaluations(step.overrides)[evaluation], variables)
            return rows.drop("participant_id", "visit_id", "scan_id")

        cohorts = [step.cohort for step in self._evaluated(upstream)]
        smallest, simulated = self.study.smallest_count, self._is_simulated(upstream)
        trained_on = listed(self.entry.train) if self.entry.train else None
        return Evidence(cohorts, trained_on, simulated, table(METRICS), table(EFFECTS), people, smallest, self.labels)


def _preview(sections: Sequence[Section]) -> DrawnPicture | None:
    """Return the figure for Dagster to show: the ROC curve, or else the first."""
    blocks = [block for section in sections for block in (*section.blocks, *section.appendix)]
    pictures = {block.name: block for block in blocks if isinstance(block, DrawnPicture)}
    return pictures.get("roc", next(iter(pictures.values()), None))
