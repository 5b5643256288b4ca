"""Draw a model's report from stored results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cohortex.pipeline.cohort_step import cohort_key
from cohortex.pipeline.evaluation_step import evaluation_key
from cohortex.pipeline.model_steps import StepOfModel, card_of, model_key, scores_key
from cohortex.pipeline.step import Summary, Work, summary_of
from cohortex.store.snapshots import Snapshot

SITE = "site"
PREVIEW = "preview.png"


@dataclass(frozen=True)
class ReportStep(StepOfModel):
    @property
    def key(self) -> str:
        return f"reports/{self.model}"

    @property
    def description(self) -> str:
        return f"One offline HTML page on {self.model}."

    @property
    def needs(self) -> tuple[str, ...]:
        return (model_key(self.model),)

    def upstream(self, valid: Mapping[str, Snapshot]) -> dict[str, Snapshot]:
        """It covers the cohorts that were evaluated, so one that failed does not cost the others their report."""
        evaluated = [cohort for cohort in self.entry.cohorts if evaluation_key(self.model, cohort) in valid]
        return super().upstream(valid) | {key: valid[key] for cohort in evaluated for key in self._keys(cohort)}

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        return tuple(evaluation_key(self.model, cohort) for cohort in self.entry.cohorts)

    def _keys(self, cohort: str) -> tuple[str, str, str]:
        return cohort_key(cohort), scores_key(self.model, cohort), evaluation_key(self.model, cohort)

    def settings(self) -> dict[str, Any]:
        return {}

    def make(self, work: Work) -> Summary:
        from cohortex.evaluation.results import Results
        from cohortex.reports.model_page import CohortResults, ModelResults, write_model_page
        from cohortex.scoring.flow import Flow

        cohorts = []
        for cohort in self.entry.cohorts:
            if all(key in work.upstream for key in self._keys(cohort)):
                harmonised, scores, evaluation = (work.upstream[key] for key in self._keys(cohort))
                cohorts.append(
                    CohortResults(
                        name=cohort,
                        simulated=summary_of(harmonised).details["simulated"],
                        notes=summary_of(scores).notes,
                        flags=summary_of(scores).details["flags"],
                        results=Results.model_validate_json((evaluation.folder / "results.json").read_bytes()),
                        metrics=evaluation.read("metrics"),
                    )
                )
        model = work.upstream[model_key(self.model)]
        flow = summary_of(model).details.get("flow")
        page = ModelResults(
            name=self.model,
            scorer=self.entry.scorer,
            card=card_of(model),
            notes=summary_of(model).notes,
            training=flow and Flow.model_validate(flow),
            cohorts=cohorts,
            manifests=[snapshot.manifest for snapshot in work.upstream.values()],
        )
        write_model_page(page, work.folder / SITE, work.folder / PREVIEW)
        return Summary(headline=f"reports/{self.model}/report.html", counts={"cohorts": len(cohorts)})
