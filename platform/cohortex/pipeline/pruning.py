"""Decide which snapshots `cohortex prune` deletes, and why it spares each of the others."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cohortex.errors import CohortexError, StoreError
from cohortex.pipeline.cohort_step import CohortStep, cohort_key
from cohortex.pipeline.fingerprints import are_recorded_inputs
from cohortex.pipeline.model_step import model_key
from cohortex.pipeline.plan import plan
from cohortex.store.documents import Version
from cohortex.store.snapshots import Snapshot, Store
from cohortex.study import StudyFile
from cohortex.wording import suggestion

Entry = tuple[str, str]
"""A snapshot's key and fingerprint."""


@dataclass(frozen=True)
class Pruning:
    """What becomes of the snapshots that are not in use."""

    deleted: list[Snapshot]
    spared: list[tuple[Snapshot, str]]
    """Each with the reason."""


def plan_pruning(study: StudyFile, keep: int, cohorts: Collection[str], models: Collection[str]) -> Pruning:
    """Choose what a run could make again or, if any are named, the earlier snapshots of some cohorts and models.

    The results in use, what they were made from, and the `keep` versions before the latest always stay.
    """
    store, steps = study.store, plan(study)
    history = store.versions()
    in_use = [entry for entry in store.current().snapshots.items() if entry[0] in steps]
    in_use += [entry for version in history[-keep - 1 :] for entry in version.snapshots.items()]
    needed = _lineage(store, in_use)
    unused = {_entry(each): each for each in store.all_snapshots() if _entry(each) not in needed}

    if cohorts or models:
        return Pruning(_named(store, unused, [*map(cohort_key, cohorts), *map(model_key, models)]), [])
    reasons = _reasons_to_spare(study, unused, history)
    return Pruning(
        deleted=[snapshot for entry, snapshot in unused.items() if entry not in reasons],
        spared=[(snapshot, reasons[entry]) for entry, snapshot in unused.items() if entry in reasons],
    )


def _named(store: Store, unused: dict[Entry, Snapshot], keys: Collection[str]) -> list[Snapshot]:
    """Return the unused snapshots with these keys. A cohort's take along what was made from them, except models."""
    stored = dict.fromkeys(snapshot.manifest.key for snapshot in store.all_snapshots())
    for key in keys:
        if key not in stored:
            same_kind = [each for each in stored if each.partition("/")[0] == key.partition("/")[0]]
            raise StoreError(f"The store has no {key}. {suggestion(key, same_kind)}")
        if not any(entry[0] == key for entry in unused):
            raise StoreError(f"Every snapshot of {key} is in use, or kept. One in use stays until a run replaces it.")
    freezes = {entry for entry in unused if entry[0] in keys and _is_cohort(entry)}
    return [
        snapshot
        for entry, snapshot in unused.items()
        if entry[0] in keys or (not _is_trained(snapshot) and freezes & _lineage(store, [entry]))
    ]


def _reasons_to_spare(study: StudyFile, unused: dict[Entry, Snapshot], history: list[Version]) -> dict[Entry, str]:
    store = study.store
    irreplaceable = _irreplaceable_cohorts(study)
    reasons = {}
    for entry, snapshot in unused.items():
        sources = sorted(irreplaceable.keys() & _lineage(store, [entry]))
        if entry in irreplaceable:
            reasons[entry] = irreplaceable[entry]
        elif _is_trained(snapshot):
            reasons[entry] = "it is a trained model"
        elif sources:
            reasons[entry] = f"it was made from a freeze of {sources[0][0]} that cannot be read again"

    kept_versions = [(version, "the last complete one") for version in history if version.is_complete][-1:]
    # A freeze can be compared only through a version that shows it, and a version needs all its snapshots.
    for entry in irreplaceable:
        showing = [version for version in history if entry in version.snapshots.items()]
        if showing:
            best = max(showing, key=lambda version: (version.is_complete, version.number))
            kept_versions.append((best, f"which shows a freeze of {entry[0]} that cannot be read again"))
    for version, why in kept_versions:
        for entry in _lineage(store, version.snapshots.items()):
            reasons.setdefault(entry, f"it is part of version {version.number}, {why}")
    return reasons


def _irreplaceable_cohorts(study: StudyFile) -> dict[Entry, str]:
    """Return the snapshots of cohorts that today's downloads would not give again, each with the reason."""
    downloads = {cohort_key(cohort): _download(study, cohort) for cohort in study.cohorts}
    reasons = {}
    for snapshot in study.store.all_snapshots():
        entry, key = _entry(snapshot), snapshot.manifest.key
        if not _is_cohort(entry):
            continue
        if key not in downloads:
            reasons[entry] = "its cohort is not in the study file"
        elif not are_recorded_inputs(downloads[key], snapshot.manifest.inputs):
            reasons[entry] = "its download has changed or gone"
    return reasons


def _download(study: StudyFile, cohort: str) -> dict[str, str]:
    """Return the digests of a cohort's files, or none if they are out of reach."""
    try:
        return CohortStep(study, cohort).inputs()
    except (CohortexError, OSError):
        return {}


def _lineage(store: Store, entries: Iterable[Entry]) -> set[Entry]:
    return set(map(_entry, store.lineage(dict.fromkeys(entries))))


def _entry(snapshot: Snapshot) -> Entry:
    return snapshot.manifest.key, snapshot.manifest.fingerprint


def _is_cohort(entry: Entry) -> bool:
    return entry[0].startswith("cohorts/")


def _is_trained(snapshot: Snapshot) -> bool:
    settings = snapshot.manifest.settings
    return snapshot.manifest.key.startswith("models/") and bool(settings.get("train") or settings.get("bundle"))
