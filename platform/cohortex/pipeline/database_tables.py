"""The tables of `store.duckdb`, and the snapshots' files that fill them."""

import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb
import polars as pl

from cohortex.parallel.folders import run_writing_tasks
from cohortex.pipeline.keys import holds_people, names_in
from cohortex.pipeline.reasons import content_digests
from cohortex.pipeline.schemas import OF_AN_ANALYSIS, table_schemas
from cohortex.store.database import DatabaseTable, TableFile, add_tables
from cohortex.store.files import digest, file_digest
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile

_DRAFT = "base.duckdb"


@dataclass(frozen=True)
class DatabaseTables:
    """The tables that show some snapshots.

    Those of the cohorts and the scores take nearly all the time to fill, and most runs leave them as they were. So
    they are kept in the store's cache, as a base to which the others are added.
    """

    study: StudyFile
    shown: Mapping[str, Snapshot]
    stale: Collection[str] = ()

    @cached_property
    def all(self) -> dict[str, DatabaseTable]:
        schemas = table_schemas(self.study.dictionary, self.study.registry.analyses.values())
        tables = {name: DatabaseTable(schema) for name, schema in schemas.items()}
        for key, snapshot in self.shown.items():
            for name, file in snapshot.table_files().items():
                table = tables.setdefault(name, DatabaseTable(OF_AN_ANALYSIS))
                retyped = _retyped(snapshot.scan(name).collect_schema(), table.schema) if key in self.stale else []
                table.files.append(TableFile(file, names_in(key), retyped))
        return tables

    @property
    def beyond_base(self) -> dict[str, DatabaseTable]:
        return {name: table for name, table in self.all.items() if name not in self._in_base}

    def base(self) -> Path:
        """Return a database that has all the tables but those `beyond_base`. It is made unless it is in the cache."""
        store, tables = self.study.store, {name: self.all[name] for name in self._in_base}
        identity = digest([duckdb.__version__, repr(tables), content_digests(self._of_people)])[:20]
        kept = store.cache / "database"
        for file in kept.glob(f"{identity}-*"):
            if file.name == _name(identity, file):
                return file

        shutil.rmtree(kept, ignore_errors=True)
        with store.drafting(identity) as folder:
            run_writing_tasks(_write_base, [tables], folder, lambda share: None)
            kept.mkdir(parents=True)
            return (folder / _DRAFT).replace(kept / _name(identity, folder / _DRAFT))

    @cached_property
    def _of_people(self) -> dict[str, Snapshot]:
        return {key: snapshot for key, snapshot in self.shown.items() if holds_people(key)}

    @cached_property
    def _in_base(self) -> list[str]:
        """The tables that only the snapshots of people fill."""
        folders = {snapshot.folder for snapshot in self._of_people.values()}
        filled = {name: table.files for name, table in self.all.items() if table.files}
        return [name for name, files in filled.items() if all(file.path.parent in folders for file in files)]


def _name(identity: str, file: Path) -> str:
    """Name a base by what it shows, and by its checksum."""
    return f"{identity}-{file_digest(file)[:20]}.duckdb"


def _write_base(tables: Mapping[str, DatabaseTable], folder: Path) -> None:
    add_tables(folder / _DRAFT, tables)


def _retyped(stored: pl.Schema, wanted: pl.Schema) -> list[str]:
    """Return a stale table's columns whose variable has since been given another `kind`, such as number for text."""
    shared = [name for name in stored if name in wanted and stored[name] not in (wanted[name], pl.Null)]
    return [name for name in shared if not (stored[name].is_numeric() and wanted[name].is_numeric())]
