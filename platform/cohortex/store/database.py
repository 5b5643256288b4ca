"""`store.duckdb`, the file that people query."""

import datetime as dt
import glob
import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import polars as pl

from cohortex.errors import StoreError
from cohortex.store.files import replacing
from cohortex.store.snapshots import Store

_OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
# A second thread saves no time in filling a table, and makes the file half as large again.
_FRUGALLY = "SET threads = 1; SET write_buffer_row_group_count = 1; SET enable_external_file_cache = false"

# Starting DuckDB takes as long as filling a small study's tables, so each process keeps one between builds.
_spare: dict[int, duckdb.DuckDBPyConnection] = {}


@dataclass(frozen=True)
class TableFile:
    """A Parquet file that fills part of a table."""

    path: Path
    constants: Mapping[str, str] = field(default_factory=dict)
    """Columns to add, such as `cohort`, each with its value."""
    left_out: Sequence[str] = ()
    """Columns not to take from it."""


@dataclass
class DatabaseTable:
    """A table's fixed columns, and the files or rows that fill it."""

    schema: pl.Schema
    files: list[TableFile] = field(default_factory=list)
    rows: pl.DataFrame | None = None


def connect(study: str | os.PathLike[str] = ".") -> duckdb.DuckDBPyConnection:
    """Open a study's harmonised store for reading.

    The connection never blocks a run. It keeps showing the store as it was when opened; connect again after a run.

    Parameters
    ----------
    study : path, default="."
        The folder that holds `cohortex.toml`.

    Examples
    --------
    >>> cohortex.connect("demo").sql("SELECT cohort, count(*) FROM participants GROUP BY ALL")  # doctest: +SKIP
    """
    path = Store.of_study(Path(study)).database
    if not path.is_file():
        raise StoreError(f"{path} does not exist yet. Make it with `cohortex run`.")
    try:
        # Connecting to the path itself would return a cached instance, with the rows of a file since replaced.
        return duckdb.connect(":memory:", config=_OFFLINE).execute(_attaching(path, "READ_ONLY"))
    except duckdb.Error as error:
        raise StoreError(f"{path} cannot be opened: {str(error).splitlines()[0]}") from None


def fetch(study: Path, query: str) -> pl.DataFrame:
    with connect(study) as connection:
        try:
            result = connection.sql(query)
            if result is None:
                return pl.DataFrame()
            # A star over a join repeats names, which a frame cannot hold; a subquery numbers the repeats.
            return pl.DataFrame(result.query("result", "SELECT * FROM result"))
        except (duckdb.Error, pl.exceptions.PolarsError) as error:
            raise StoreError(str(error)) from None


def build(path: Path, base: Path, tables: Mapping[str, DatabaseTable], own_tables: Collection[str]) -> Path | None:
    """Replace the database, in one rename, by a copy of `base` with some further tables.

    Return where the old one was set aside, if it held a user's work.
    """
    try:
        with replacing(path) as draft:
            shutil.copyfile(base, draft)
            add_tables(draft, tables)
            set_aside = _set_aside(path) if path.exists() and _holds_users_work(path, own_tables) else None
            # Windows refuses to replace a file that is marked read-only.
            _set_read_only(path, False)
    finally:
        _set_read_only(path, True)
    return set_aside


def _set_read_only(path: Path, is_read_only: bool) -> None:
    # In a shared study the file may be a colleague's, whose mode only they can change.
    with suppress(FileNotFoundError, PermissionError):
        mode = path.stat().st_mode
        path.chmod(mode & ~0o222 if is_read_only else mode | 0o200)


def add_tables(path: Path, tables: Mapping[str, DatabaseTable]) -> None:
    """Add tables to a draft of the database, which is created if it does not exist."""
    # Older clients refuse DuckDB's default storage version. A draft is never recovered, so it needs no log.
    with _opened(path, "STORAGE_VERSION 'v1.0.0', RECOVERY_MODE no_wal_writes") as connection:
        for name, table in tables.items():
            _fill(connection, name, table, scratch=path.with_suffix(".parquet"))
        # Closing does this too, but on a full disk says nothing and leaves the file empty.
        connection.execute("CHECKPOINT store")


@contextmanager
def _opened(path: Path, options: str) -> Iterator[duckdb.DuckDBPyConnection]:
    connection = _spare.pop(os.getpid(), None) or duckdb.connect(":memory:", config=_OFFLINE).execute(_FRUGALLY)
    try:
        yield connection.execute(_attaching(path, options))
        connection.execute("USE memory; DETACH store")
    except BaseException:
        connection.close()
        raise
    _spare[os.getpid()] = connection


def _attaching(path: Path, options: str) -> str:
    return f"ATTACH {_literal(str(path.absolute()))} AS store ({options}); USE store"


def _fill(connection: duckdb.DuckDBPyConnection, name: str, table: DatabaseTable, scratch: Path) -> None:
    """Create a table from its files, after an empty one that fixes the order and types of the columns."""
    (table.schema.to_frame() if table.rows is None else table.rows).write_parquet(scratch)
    try:
        query = " UNION ALL BY NAME ".join(map(_select, [TableFile(scratch), *table.files]))
        connection.execute(f"CREATE TABLE {quoted(name)} AS {query}")
    finally:
        scratch.unlink(missing_ok=True)


def _select(file: TableFile) -> str:
    columns = [f"{_literal(value)} AS {quoted(name)}" for name, value in file.constants.items()]
    columns.append(f"* EXCLUDE ({', '.join(map(quoted, file.left_out))})" if file.left_out else "*")
    source = f"read_parquet({_literal(glob.escape(str(file.path.absolute())))}, hive_partitioning = false)"
    return f"SELECT {', '.join(columns)} FROM {source}"


def _holds_users_work(path: Path, own_tables: Collection[str]) -> bool:
    if path.with_name(path.name + ".wal").exists():
        return True
    try:
        with _opened(path, "READ_ONLY") as connection:
            query = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'store'"
            return not {name for (name,) in connection.execute(query).fetchall()} <= set(own_tables)
    except duckdb.Error:
        # Someone has it open for writing, or it is damaged.
        return True


def _set_aside(path: Path) -> Path:
    kept = path.with_name(f"set-aside-{dt.datetime.now():%Y%m%d-%H%M%S-%f}.duckdb")
    if (log := path.with_name(path.name + ".wal")).exists():
        log.rename(kept.with_name(kept.name + ".wal"))
    return path.rename(kept)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
