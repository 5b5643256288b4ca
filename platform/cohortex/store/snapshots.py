"""The write path: a folder of Parquet files and a manifest for each result, and one file that names those in force."""

import datetime as dt
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import filelock
import polars as pl
from pydantic import BaseModel, Field, ValidationError

from cohortex.errors import StoreError
from cohortex.store.files import flush, replace_text

FORMAT = 1
Document = TypeVar("Document", bound=BaseModel)


class Manifest(BaseModel):
    """What a snapshot was made from. It holds no participant's data and no absolute path."""

    format: int = FORMAT
    key: str
    fingerprint: str
    created: dt.datetime = Field(default_factory=lambda: dt.datetime.now(dt.UTC).replace(microsecond=0))
    version: str
    code: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    upstream: dict[str, str]
    summary: dict[str, Any]
    people_withdrawn: int = 0
    """How many people were removed afterwards. Such a snapshot is kept as history, and never reused."""


class Current(BaseModel):
    """The contents of `current.json`."""

    format: int = FORMAT
    snapshots: dict[str, str] = {}
    """The fingerprint in force for each key."""
    published: dict[str, str] | None = {}
    """The snapshots that `store.duckdb` and the reports were last built from, or None if they must be rebuilt."""
    published_digest: str = ""
    database_tables: list[str] = []
    report_files: list[str] = []


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: Manifest

    @property
    def summary(self) -> dict[str, Any]:
        return self.manifest.summary

    def table_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.iterdir()) if path.suffix == ".parquet"}

    def scan(self, table: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.folder / f"{table}.parquet", glob=False, hive_partitioning=False)

    def read(self, table: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read a table, or those of `columns` that it has."""
        frame = self.scan(table)
        if columns is not None:
            frame = frame.select(name for name in frame.collect_schema() if name in columns)
        return frame.collect()


class Store:
    """The `store/` folder of a study."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = folder / "store.duckdb"
        self.cache = folder / "cache"
        self.drafts = folder / ".drafts"
        self._current = folder / "current.json"

    @contextmanager
    def writing(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Hold the store for a whole run, so that two runs never interleave. Readers need no lock."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.folder / ".lock", thread_local=False)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            on_wait()
            lock.acquire()
        try:
            shutil.rmtree(self.drafts, ignore_errors=True)
            yield
        finally:
            lock.release()

    def current(self) -> Current:
        return read_document(Current, self._current) if self._current.exists() else Current()

    def update(self, **changes: Any) -> None:
        replace_text(self._current, self.current().model_copy(update=changes).model_dump_json(indent=2))

    def find(self, key: str, fingerprint: str) -> Snapshot | None:
        folder = self._place(key, fingerprint)
        manifest = folder / "manifest.json"
        return Snapshot(folder, read_document(Manifest, manifest)) if manifest.exists() else None

    def all_snapshots(self) -> list[Snapshot]:
        """Return every snapshot, in force or not."""
        # A key has two or three parts, and a plugin may have files of any name deeper down.
        manifests = [
            path for depth in (3, 4) for path in (self.folder / "snapshots").glob("*/" * depth + "manifest.json")
        ]
        folders = {path.parent for path in manifests}
        return [
            Snapshot(path.parent, read_document(Manifest, path))
            for path in sorted(manifests)
            if path.parent.parent not in folders
        ]

    def current_snapshots(self) -> dict[str, Snapshot]:
        found = {key: self.find(key, fingerprint) for key, fingerprint in self.current().snapshots.items()}
        return {key: snapshot for key, snapshot in found.items() if snapshot}

    @contextmanager
    def drafting(self, fingerprint: str) -> Iterator[Path]:
        """Give an empty folder for a snapshot's files, and remove it unless it is sealed."""
        draft = self.drafts / fingerprint
        draft.mkdir(parents=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)

    def seal(self, draft: Path, manifest: Manifest) -> Snapshot:
        """Turn a draft into a snapshot, in one rename."""
        (draft / "manifest.json").write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        for path in draft.rglob("*"):
            if path.is_file():
                flush(path)
        folder = self._place(manifest.key, manifest.fingerprint)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(folder)
        return Snapshot(folder, manifest)

    def make_current(self, snapshot: Snapshot) -> None:
        snapshots = self.current().snapshots
        if snapshots.get(snapshot.manifest.key) != snapshot.manifest.fingerprint:
            self.update(snapshots=snapshots | {snapshot.manifest.key: snapshot.manifest.fingerprint})

    def _place(self, key: str, fingerprint: str) -> Path:
        return self.folder / "snapshots" / key / fingerprint


def read_document(kind: type[Document], path: Path) -> Document:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise StoreError(f"{path} is in store format {document['format']}, newer than {FORMAT}. Upgrade cohortex.")
        return kind.model_validate(document)
    except (ValueError, ValidationError, KeyError, TypeError):
        raise StoreError(
            f"{path} is damaged. Delete it and run again: every result that is intact is reused."
        ) from None
