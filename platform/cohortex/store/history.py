"""The numbered versions of a store: which snapshots it showed after each run that changed it."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cohortex.store.documents import Version, write_document
from cohortex.store.snapshots import Snapshot, Store


def record(store: Store, snapshots: Mapping[str, str], stale: Collection[str], run: str, *, is_complete: bool) -> None:
    """Add a version, unless the latest one has the same snapshots and is no less complete.

    A run that publishes several times replaces its own version.
    """
    latest = next(reversed(store.versions()), None)
    is_recorded = latest is not None and latest.snapshots == snapshots and latest.is_complete >= is_complete
    if is_recorded or not snapshots:
        return
    number = latest.number if latest else 0
    if latest is None or latest.run != run:
        number += 1
    version = Version(number=number, run=run, is_complete=is_complete, snapshots=dict(snapshots), stale=list(stale))
    write_document(version, _file(store, version))


def remove(store: Store, snapshots: Sequence[Snapshot]) -> None:
    """Delete the cache, some snapshots, and the versions that showed them. Nothing is written.

    A version outlives its models, since two versions can be compared without them.
    """
    shutil.rmtree(store.cache, ignore_errors=True)
    manifests = [snapshot.manifest for snapshot in snapshots if not snapshot.manifest.key.startswith("models/")]
    for version in store.versions():
        if any(version.snapshots.get(manifest.key) == manifest.fingerprint for manifest in manifests):
            _file(store, version).unlink()
    for snapshot in snapshots:
        store.delete(snapshot)


def _file(store: Store, version: Version) -> Path:
    return store.history / f"{version.number}.json"
