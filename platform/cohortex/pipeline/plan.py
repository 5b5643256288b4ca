"""A study's steps, and which of their results are up to date."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cohortex.errors import StoreError
from cohortex.pipeline.auditing import decisions_digest
from cohortex.pipeline.cohort_step import CohortStep, cohort_key
from cohortex.pipeline.comparison_step import ComparisonPageStep, ComparisonStep
from cohortex.pipeline.evaluation_step import EvaluationStep
from cohortex.pipeline.harmonisation_step import HarmonisationStep
from cohortex.pipeline.model_step import ModelStep
from cohortex.pipeline.pooling_step import PoolingStep
from cohortex.pipeline.reasons import NOT_RUN, why_stale
from cohortex.pipeline.report_step import ReportStep
from cohortex.pipeline.scores_step import ScoresStep
from cohortex.pipeline.step import PageStep, Step
from cohortex.store.snapshots import Snapshot, Store
from cohortex.study import StudyFile


def plan(study: StudyFile) -> dict[str, Step]:
    """Return every step by its key, each after those that it depends on. The pages come last."""
    steps: list[Step] = [CohortStep(study, cohort) for cohort in study.cohorts]
    against_others: list[Step] = []
    for model, entry in study.models.items():
        steps.append(ModelStep(study, model))
        for cohort in entry.cohorts:
            steps.append(ScoresStep(study, model, cohort))
            evaluation = EvaluationStep(study, model, cohort)
            (against_others if evaluation.against else steps).append(evaluation)
    # The other model's scores may come later, as where two models are set against each other.
    steps += against_others
    steps += [PoolingStep(study, model) for model, entry in study.models.items() if len(entry.cohorts) > 1]
    pages: list[Step] = [HarmonisationStep(study), *(ReportStep(study, model) for model in study.models)]
    if (comparison := ComparisonStep(study)).pairs:
        steps.append(comparison)
        pages.append(ComparisonPageStep(study))
    return {step.key: step for step in (*steps, *pages)}


def predecessors(step: Step, steps: Collection[Step]) -> list[str]:
    """Return the keys of the steps that it directly follows. A page also waits for the last to count its cohorts."""
    if not isinstance(step, PageStep):
        return list(step.shown_upstream)
    counting = [each for each in steps if not isinstance(each, PageStep) and set(each.cohorts) & set(step.cohorts)]
    needed = {key for each in counting for key in each.needs}
    return list(dict.fromkeys([*step.shown_upstream, *(each.key for each in counting if each.key not in needed)]))


def select(study: StudyFile, cohorts: Collection[str] = (), models: Collection[str] = ()) -> list[str]:
    """Return the keys of the steps to run, with all that they need.

    Cohorts alone are only harmonised. Models are trained and applied to all their cohorts, or to the named ones.
    """
    study.require(cohorts, models)
    steps = plan(study)
    if not cohorts and not models:
        return list(steps)
    wanted = {cohort_key(cohort) for cohort in cohorts} | {
        key
        for key, step in steps.items()
        if step.constants.get("model") in models and (not cohorts or step.constants.get("cohort") in (None, *cohorts))
    }
    return with_needs(steps, wanted)


def with_needs(steps: Mapping[str, Step], keys: Collection[str]) -> list[str]:
    """Return some keys with those of all the steps that they need, in the order of the plan."""
    wanted = set(keys)
    for key, step in reversed(list(steps.items())):
        wanted |= set(step.needs) if key in wanted else set()
    return [key for key in steps if key in wanted]


@dataclass(frozen=True)
class Freshness:
    current: dict[str, Snapshot]
    """The snapshots that agree with the study file and with each other."""
    reasons: dict[str, str]
    """Why each other step is not up to date."""

    def require(self, store: Store, *keys: str) -> None:
        """Raise a StoreError unless these steps are up to date, and their files intact."""
        for key in keys:
            if key not in self.current:
                if failure := store.current().failures.get(key):
                    raise StoreError(f"{key} failed in its last run: {failure} Put that right, and use `cohortex run`.")
                raise StoreError(f"{key} is not up to date: {self.reasons[key]}. Use `cohortex run`.")
            self.current[key].verify()


def check_freshness(
    steps: Mapping[str, Step],
    snapshots: Mapping[str, Snapshot],
    *,
    accept_other_releases: bool = False,
) -> Freshness:
    """Sort the steps into those that are up to date and those that are not, given each one's latest snapshot.

    A step is out of date if its settings, its files, its code or a snapshot upstream have changed, and a page also if
    disclosure control decides otherwise on its counts. Files that are out of reach have not changed.

    Parameters
    ----------
    accept_other_releases : bool
        Count no change in cohortex's own code, so that what another release stored can be read.
    """
    current: dict[str, Snapshot] = {}
    reasons: dict[str, str] = {}
    for key, step in steps.items():
        snapshot = snapshots.get(key)
        if absent := [need for need in step.needs if need not in current]:
            reasons[key] = f"it needs {absent[0]}, which is not up to date"
        elif snapshot is None:
            reasons[key] = NOT_RUN
        else:
            upstream, decisions = step.upstream(current), decisions_digest(step.disclosure(current))
            reason = why_stale(step, snapshot, upstream, decisions, accept_other_releases=accept_other_releases)
            if reason:
                reasons[key] = reason
            else:
                current[key] = snapshot
    return Freshness(current, reasons)
