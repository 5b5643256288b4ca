"""Decide which counts a page may show exactly, given all that the study publishes about the same cohorts."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from cohortex.disclosure.audit import audit
from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import TALLY_FILE, Tally
from cohortex.parallel.turns import let_others_go_on, run_tasks
from cohortex.pipeline.code import code_of
from cohortex.pipeline.keys import names_in
from cohortex.store.files import digest, file_digest
from cohortex.store.memory import recall, remember
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile

Granted = list[list[int]]
"""For each tally of a cohort, the keys of the counts that may be exact."""

# Pages that are drawn side by side need the same audits.
_under_way: set[Path] = set()


def disclosure_of(study: StudyFile, shown: Collection[str], snapshots: Mapping[str, Snapshot]) -> Disclosure:
    """Return the decisions on the counts that some steps asked to publish.

    Parameters
    ----------
    shown : collection of str
        The keys of the steps whose counts a page shows.
    snapshots : mapping
        The results that are up to date.
    """
    exact: set[int] = set()
    own = [snapshots[key] for key in shown if key in snapshots and study.smallest_count > 1]
    published = _with_stale_results(study, snapshots) if own else {}
    names = sorted({name for snapshot in own for name in _tally_files(snapshot)})
    by_cohort = {name: _with_tally(published, name) for name in names}
    files = [[each.folder / name for each in tallies.values()] for name, tallies in by_cohort.items()]
    for tallies, granted in zip(by_cohort.values(), _granted(study, files), strict=True):
        for key, counts in zip(tallies, granted, strict=True):
            exact.update(counts if key in shown and key in snapshots else ())
    return Disclosure(study.smallest_count, frozenset(exact))


def audit_cohort(study: StudyFile, cohort: str, snapshots: Mapping[str, Snapshot]) -> None:
    """Make the decisions on one cohort's counts, so that `disclosure_of` finds them kept."""
    name = f"{cohort}.{TALLY_FILE}"
    tallies = _with_tally(_with_stale_results(study, snapshots), name) if study.smallest_count > 1 else {}
    if tallies:
        _granted(study, [[each.folder / name for each in tallies.values()]])


def decisions_digest(disclosure: Disclosure | None) -> str:
    return digest([disclosure.smallest, sorted(disclosure.exact)]) if disclosure else ""


def has_tallies(snapshot: Snapshot) -> bool:
    return bool(_tally_files(snapshot))


def _with_stale_results(study: StudyFile, current: Mapping[str, Snapshot]) -> dict[str, Snapshot]:
    """Add the stale results, whose pages are still there to be read.

    They come in the study's order, since of two counts of one priority the earlier step's goes first.
    """
    models, cohorts = [*study.models, None], [None, *study.cohorts]
    places = {}
    latest = study.store.current_snapshots() | dict(current)
    for key, snapshot in latest.items():
        model, cohort = (names_in(key).get(name) for name in ("model", "cohort"))
        if model in models and cohort in cohorts and not snapshot.manifest.people_withdrawn:
            places[key] = (models.index(model), cohorts.index(cohort), key)
    return {key: latest[key] for key in sorted(places, key=places.__getitem__)}


def _tally_files(snapshot: Snapshot) -> list[str]:
    return [name for name in snapshot.manifest.checksums if name.endswith(TALLY_FILE)]


def _with_tally(snapshots: Mapping[str, Snapshot], name: str) -> dict[str, Snapshot]:
    return {key: each for key, each in snapshots.items() if _has_intact(each, name)}


def _has_intact(snapshot: Snapshot, name: str) -> bool:
    path = snapshot.folder / name
    return path.is_file() and file_digest(path) == snapshot.manifest.checksums.get(name)


def _granted(study: StudyFile, by_cohort: Sequence[Sequence[Path]]) -> list[Granted]:
    """Return for each cohort's tallies the counts that may be exact. The answers are kept for later runs."""
    notes = [_note(study, files) for files in by_cohort]
    while not _under_way.isdisjoint(notes) and let_others_go_on():
        pass
    granted = {note: answer for note in notes if (answer := recall(note)) is not None}
    missing = {note: files for note, files in zip(notes, by_cohort, strict=True) if note not in granted}
    _under_way.update(missing)
    try:
        audited = run_tasks(partial(_audited, study.smallest_count), missing.values())
        for answer, note in zip(audited, missing, strict=True):
            granted[note] = answer
            remember(note, answer)
    finally:
        _under_way.difference_update(missing)
    return [granted[note] for note in notes]


def _note(study: StudyFile, files: Sequence[Path]) -> Path:
    code = code_of([_audited], memory=study.scratch / "digests" / "audit.json")
    return study.scratch / "audits" / digest([study.smallest_count, code.digest, [file_digest(path) for path in files]])


def _audited(smallest: int, files: Sequence[Path]) -> Granted:
    tallies = [Tally.load(path) for path in files]
    exact = audit(tallies, smallest)
    return [sorted(exact.intersection(key for _, *keys in each.requests for key in keys)) for each in tallies]
