"""Carry out each cohort's withdrawal list before anything else in a run, whichever steps are selected."""

from collections.abc import Callable

import polars as pl

from cohortex.harmonise.withdrawn import read_withdrawn
from cohortex.pipeline.cohort_step import CohortStep
from cohortex.store.snapshots import Store
from cohortex.store.withdrawal import cohort_of, held_people, remove_people
from cohortex.study import StudyFile
from cohortex.wording import counted, preview

WITHDRAWALS = pl.Schema(
    {"asset": pl.String(), "snapshot": pl.String(), "created": pl.Date(), "people_withdrawn": pl.Int64()}
)


def withdraw(study: StudyFile, cohort: str, tell: Callable[[str], None]) -> None:
    ids = read_withdrawn(study.cohorts[cohort])
    if not ids:
        return
    amended = remove_people(study.store, {cohort, *_former_names(study, cohort)}, ids)
    removed = [each for each in study.store.all_snapshots() if cohort_of(each) not in study.cohorts]
    if holding := sorted({each.manifest.key for each in removed if any(map(len, held_people(each, ids).values()))}):
        tell(
            f"Snapshots of a removed cohort have ids that are on the withdrawal list of {cohort}: {preview(holding)}. "
            "If they are the same people, use `cohortex prune`, and `cohortex prune --model NAME` for each model."
        )
    if amended:
        tell(f"Withdrawn people of {cohort} were removed from {counted(len(amended), 'snapshot')}.")
    for manifest in (snapshot.manifest for snapshot in amended if snapshot.manifest.key.startswith("models/")):
        tell(f"{manifest.key} of {manifest.created:%Y-%m-%d} ({manifest.fingerprint}) was trained on some of them.")
    if amended and any(study.store.folder.glob("set-aside-*")):
        tell("The store/set-aside-* databases are yours, and were not changed. They may still hold these people.")


def withdrawals(store: Store) -> pl.DataFrame:
    """List the snapshots that people were removed from. A model among them was trained on someone who withdrew."""
    manifests = [snapshot.manifest for snapshot in store.all_snapshots() if snapshot.manifest.people_withdrawn]
    rows = [(entry.key, entry.fingerprint, entry.created.date(), entry.people_withdrawn) for entry in manifests]
    return pl.DataFrame(rows, WITHDRAWALS, orient="row")


def _former_names(study: StudyFile, cohort: str) -> set[str]:
    """Return the names under which the same download was once read."""
    path = CohortStep(study, cohort).settings()["path"]
    manifests = (snapshot.manifest for snapshot in study.store.all_snapshots())
    names = {entry.key.removeprefix("cohorts/") for entry in manifests if entry.settings.get("path") == path}
    return names - set(study.cohorts)
