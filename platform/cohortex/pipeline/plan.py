"""A study's steps, and which of their snapshots still stand."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cohortex.pipeline.cohort_step import CohortStep, cohort_key
from cohortex.pipeline.comparison_step import ComparisonStep
from cohortex.pipeline.evaluation_step import EvaluationStep
from cohortex.pipeline.harmonisation_step import HarmonisationStep
from cohortex.pipeline.model_step import ModelStep
from cohortex.pipeline.report_step import ReportStep
from cohortex.pipeline.scores_step import ScoresStep
from cohortex.pipeline.step import Step
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


def plan(study: StudyFile) -> dict[str, Step]:
    """Return every step by its key, each after those that it depends on."""
    steps: list[Step] = [CohortStep(study, cohort) for cohort in study.cohorts]
    steps.append(HarmonisationStep(study))
    for model, entry in study.models.items():
        steps.append(ModelStep(study, model))
        for cohort in entry.cohorts:
            steps += [ScoresStep(study, model, cohort), EvaluationStep(study, model, cohort)]
        steps.append(ReportStep(study, model))
    if (comparison := ComparisonStep(study)).pairs:
        steps.append(comparison)
    return {step.key: step for step in steps}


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
    for key, step in reversed(steps.items()):
        wanted |= set(step.needs) if key in wanted else set()
    return [key for key in steps if key in wanted]


@dataclass(frozen=True)
class Freshness:
    current: dict[str, Snapshot]
    """The snapshots that agree with the study file and with each other."""
    reasons: dict[str, str]
    """Why each other step is not up to date."""


def check_freshness(
    steps: Mapping[str, Step], snapshots: Mapping[str, Snapshot], excused: Collection[str] = ()
) -> Freshness:
    """Return the snapshots that agree with the study file and with each other, and why each other step has none.

    A step in `excused` keeps its snapshot even if its settings have changed.
    """
    valid: dict[str, Snapshot] = {}
    why_not: dict[str, str] = {}
    for key, step in steps.items():
        snapshot = snapshots.get(key)
        if absent := [need for need in step.needs if need not in valid]:
            why_not[key] = f"it needs {absent[0]}"
        elif snapshot is None:
            why_not[key] = "it has not been run"
        elif snapshot.manifest.people_withdrawn:
            why_not[key] = "people have withdrawn from it"
        elif not step.agrees_with(snapshot.manifest.settings) and key not in excused:
            why_not[key] = "its settings have changed"
        elif changed := set(snapshot.manifest.upstream.items()) ^ set(fingerprints(step.upstream(valid)).items()):
            why_not[key] = f"{min(changed)[0]} has changed"
        else:
            valid[key] = snapshot
    return Freshness(valid, why_not)


def fingerprints(snapshots: Mapping[str, Snapshot]) -> dict[str, str]:
    return {key: snapshot.manifest.fingerprint for key, snapshot in snapshots.items()}
