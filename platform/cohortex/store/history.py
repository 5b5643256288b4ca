"""The numbered versions of a store: which snapshots it showed after each run that changed it."""

import datetime as dt
import shutil
from collections.abc import Collection, Iterable, Mapping

from pydantic import BaseModel, Field

from cohortex.store.files import replace_text
from cohortex.store.snapshots import FORMAT, Snapshot, Store, read_document


class Version(BaseModel):
    format: int = FORMAT
    number: int
    created: dt.datetime = Field(default_factory=lambda: dt.datetime.now(dt.UTC).replace(microsecond=0))
    is_complete: bool
    """Whether every step of the study was up to date."""
    snapshots: dict[str, str]


def versions(store: Store) -> list[Version]:
    """Return the versions that are kept, oldest first."""
    return sorted(
        (read_document(Version, path) for path in (store.folder / "history").glob("[0-9]*.json")),
        key=lambda each: each.number,
    )


def record(store: Store, snapshots: Mapping[str, str], *, is_complete: bool) -> None:
    latest = next(reversed(versions(store)), None)
    if snapshots and (latest is None or latest.snapshots != snapshots):
        version = Version(number=latest.number + 1 if latest else 1, is_complete=is_complete, snapshots=dict(snapshots))
        replace_text(store.folder / "history" / f"{version.number}.json", version.model_dump_json(indent=2))


def unreferenced(store: Store, keys: Collection[str], keep: int) -> list[Snapshot]:
    """Return the snapshots in force for none of `keys`, and not in the current version or the `keep` before it."""
    kept = {entry for version in versions(store)[-keep - 1 :] for entry in version.snapshots.items()}
    kept |= {entry for entry in store.current().snapshots.items() if entry[0] in keys}
    return [each for each in store.all_snapshots() if (each.manifest.key, each.manifest.fingerprint) not in kept]


def remove(store: Store, snapshots: Iterable[Snapshot]) -> None:
    """Delete snapshots, the cache, and the versions that showed them. A version's tables do without its models."""
    folders = {(snapshot.manifest.key, snapshot.manifest.fingerprint): snapshot.folder for snapshot in snapshots}
    for version in versions(store):
        if any(not key.startswith("models/") for key, _ in folders.keys() & version.snapshots.items()):
            (store.folder / "history" / f"{version.number}.json").unlink()
    store.update(snapshots=dict(entry for entry in store.current().snapshots.items() if entry not in folders))
    for (_, fingerprint), folder in folders.items():
        # Moved away whole first, so that a crash leaves no half of a snapshot where it could be found.
        with store.drafting(fingerprint) as draft:
            folder.rename(draft / "pruned")
    shutil.rmtree(store.cache, ignore_errors=True)
