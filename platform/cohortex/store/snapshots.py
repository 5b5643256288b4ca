"""The write path: a folder of files and a manifest for each result, and one file that names the current ones."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from cohortex.errors import StoreError
from cohortex.store.access import locked_with_steps
from cohortex.store.documents import MANIFEST, Current, Version, read_document, write_document
from cohortex.store.documents import Manifest as Manifest
from cohortex.store.files import file_digest, files_under, flush
from cohortex.tables.filled import filled_columns
from cohortex.wording import counted, preview

REPAIR = (
    "`cohortex run` makes it again if its download is still there. Otherwise restore its folder in store/snapshots "
    "from a backup, or take its entry out of the study file."
)


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: Manifest
    _checked: dict[str, bool] = field(default_factory=dict, init=False, compare=False, repr=False)
    _filled: dict[str, frozenset[str]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        return self.manifest.summary

    @property
    def label(self) -> str:
        return f"{self.manifest.key} of {self.manifest.created:%Y-%m-%d} ({self.manifest.fingerprint})"

    @cached_property
    def description_digest(self) -> str:
        """A digest of its fingerprint and of what its manifest says of it, which a new label or freeze can change."""
        manifest = self.manifest
        described = json.dumps([manifest.fingerprint, manifest.settings, manifest.summary], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()

    @cached_property
    def data_version(self) -> str:
        """Changes with anything that a later step can read from it. A model trained twice need not be the same."""
        contents = json.dumps([self.description_digest, self.manifest.checksums], sort_keys=True)
        return hashlib.sha256(contents.encode()).hexdigest()[:20]

    def files(self) -> dict[str, Path]:
        """Return the files that it was written with, by their names within its folder."""
        names = self.manifest.checksums or files_under(self.folder).keys() - {MANIFEST}
        return {name: self.folder / name for name in sorted(names)}

    def table_files(self) -> dict[str, Path]:
        return {path.stem: path for name, path in self.files().items() if name == f"{path.stem}.parquet"}

    @property
    def damaged_files(self) -> list[str]:
        """The names of its files that are missing, or do not hold what was written."""
        return [name for name in self.manifest.checksums if not self._is_intact(name)]

    def verify(self, *names: str) -> None:
        """Refuse a snapshot whose files do not match their checksums: those named, or else all of them."""
        for name in names or self.manifest.checksums:
            if name in self.manifest.checksums and not self._is_intact(name):
                raise StoreError(f"{self.label} is damaged: {name} does not match its checksum. {REPAIR}")

    def scan(self, table: str) -> pl.LazyFrame:
        self.verify(f"{table}.parquet")
        return scan_table(self.folder / f"{table}.parquet")

    def read(self, table: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read a table, or those of `columns` that it has."""
        frame = self.scan(table)
        if columns is not None:
            frame = frame.select(name for name in frame.collect_schema() if name in columns)
        return frame.collect()

    def filled_columns(self, table: str) -> frozenset[str]:
        """Return the columns of a table that have a value in any row. It is read only the first time."""
        if table not in self._filled:
            self._filled[table] = filled_columns(self.scan(table))
        return self._filled[table]

    def _is_intact(self, name: str) -> bool:
        """Compare a file with its checksum. It is read only the first time."""
        if name not in self._checked:
            accepted = (self.manifest.checksums[name], self.manifest.outgoing_checksums.get(name))
            path = self.folder / name
            self._checked[name] = path.is_file() and file_digest(path) in accepted
        return self._checked[name]


def scan_table(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


class Store:
    """The `store/` folder of a study."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = folder / "store.duckdb"
        self.cache = folder / "cache"
        self.history = folder / "history"
        self.drafts = folder / ".drafts"
        self._current = folder / "current.json"

    @classmethod
    def of_study(cls, study_folder: Path) -> Self:
        """Return the store in a study's folder, for reading it without the study file or its plugins."""
        if not study_folder.is_dir():
            raise StoreError(f"The folder {study_folder} does not exist.")
        if not any((study_folder / name).exists() for name in ("store", "cohortex.toml")):
            raise StoreError(f"There is no study in {study_folder.absolute()}. Use --study DIR.")
        return cls(study_folder / "store")

    @contextmanager
    def writing(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Hold the store for a whole run, so that two runs never interleave. Readers need no lock."""
        with locked_with_steps(self.folder, on_wait):
            shutil.rmtree(self.drafts, ignore_errors=True)
            yield

    def current(self) -> Current:
        if self._current.exists():
            return read_document(Current, self._current)
        # If the file was lost, the latest version leads back to results that no download may give again.
        latest = next((version.snapshots for version in reversed(self.versions())), {})
        return Current(snapshots=latest, published=latest)

    def versions(self) -> list[Version]:
        """Return the versions that are kept, oldest first."""
        found = [read_document(Version, path) for path in self.history.glob("[0-9]*.json")]
        return sorted(found, key=lambda version: version.number)

    def stale_notice(self) -> str | None:
        """Return a warning for whoever reads the tables, if they hold stale results."""
        stale = self.current().stale
        if not stale:
            return None
        return (
            f"The store holds {counted(len(stale), 'stale result')}: {preview(stale)}. The status table says why. "
            "A full `cohortex run` that succeeds brings everything up to date."
        )

    def update(self, **changes: Any) -> None:
        write_document(self.current().model_copy(update=changes), self._current)

    def find(self, key: str, fingerprint: str) -> Snapshot | None:
        folder = self._place(key, fingerprint)
        manifest = folder / MANIFEST
        return Snapshot(folder, read_document(Manifest, manifest)) if manifest.exists() else None

    def all_snapshots(self) -> list[Snapshot]:
        """Return every snapshot, current or not."""
        # A key has two or three parts, and a plugin may have files of any name deeper down.
        manifests = [path for depth in (3, 4) for path in (self.folder / "snapshots").glob("*/" * depth + MANIFEST)]
        folders = {path.parent for path in manifests}
        return [
            Snapshot(path.parent, read_document(Manifest, path))
            for path in sorted(manifests)
            if path.parent.parent not in folders
        ]

    def current_snapshots(self) -> dict[str, Snapshot]:
        """Return each step's latest result, which may be stale."""
        found = {key: self.find(key, fingerprint) for key, fingerprint in self.current().snapshots.items()}
        return {key: snapshot for key, snapshot in found.items() if snapshot}

    def lineage(self, entries: Iterable[tuple[str, str]]) -> list[Snapshot]:
        """Return the snapshots with these keys and fingerprints, then all that they were made from, however far back.

        Those that have been pruned are left out.
        """
        queue, found = list(entries), []
        for entry in queue:
            if snapshot := self.find(*entry):
                found.append(snapshot)
                queue += [each for each in snapshot.manifest.upstream.items() if each not in queue]
        return found

    @contextmanager
    def drafting(self, fingerprint: str) -> Iterator[Path]:
        """Give an empty folder for a snapshot's files, and remove it unless it is sealed."""
        draft = self.drafts / fingerprint
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def seal(self, draft: Path, manifest: Manifest) -> Snapshot:
        """Record the checksums of a draft's files, and turn it into a snapshot in one rename."""
        checksums = {name: file_digest(path) for name, path in files_under(draft).items()}
        manifest = manifest.model_copy(update={"checksums": checksums})
        for name in checksums:
            flush(draft / name)
        write_document(manifest, draft / MANIFEST)
        folder = self._place(manifest.key, manifest.fingerprint)
        folder.parent.mkdir(parents=True, exist_ok=True)
        replaced = draft.with_name(f"{draft.name}.replaced")
        if folder.exists():
            folder.rename(replaced)
        draft.rename(folder)
        shutil.rmtree(replaced, ignore_errors=True)
        return Snapshot(folder, manifest)

    def delete(self, snapshot: Snapshot) -> None:
        """Delete a snapshot. It creates no file or folder, so it works on a full disk."""
        shutil.rmtree(self.drafts, ignore_errors=True)
        # Moved away whole first, so that a crash leaves no half of a snapshot where it could be found.
        snapshot.folder.rename(self.drafts)
        shutil.rmtree(self.drafts)

    def make_current(self, snapshot: Snapshot) -> None:
        snapshots = self.current().snapshots
        if snapshots.get(snapshot.manifest.key) != snapshot.manifest.fingerprint:
            self.update(snapshots=snapshots | {snapshot.manifest.key: snapshot.manifest.fingerprint})

    def _place(self, key: str, fingerprint: str) -> Path:
        return self.folder / "snapshots" / key / fingerprint
