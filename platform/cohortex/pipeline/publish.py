"""Build what people look at, `store.duckdb` and `reports/`, from the snapshots."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb
import polars as pl

from cohortex.errors import StoreError
from cohortex.pipeline.contents import Contents
from cohortex.pipeline.fingerprints import code_digest, digest
from cohortex.pipeline.plan import content_digests, fingerprints
from cohortex.pipeline.schemas import OF_AN_ANALYSIS, table_schemas
from cohortex.pipeline.step import SITE, names_in
from cohortex.pipeline.withdrawals import withdrawals
from cohortex.reports.stale_page import marked_stale
from cohortex.store import database, history
from cohortex.store.access import write_failure
from cohortex.store.database import DatabaseTable, TableFile
from cohortex.store.files import replace_text, replacing
from cohortex.store.snapshots import REPAIR
from cohortex.study import StudyFile

# The messages of DuckDB's other errors can quote participants' rows.
_OF_THE_DISK = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


def is_published(study: StudyFile) -> bool:
    """Tell whether the database and the reports were last built to the end, and are all still there."""
    current = study.store.current()
    files = [study.store.database, *(study.reports / name for name in current.report_files)]
    return bool(current.published_digest) and all(path.exists() for path in files)


def publish(study: StudyFile, contents: Contents, tell: Callable[[str], None]) -> bool:
    """Rebuild the database and the reports unless they are already right. Return whether they were rebuilt."""
    state = digest([contents.status.rows(), content_digests(contents.shown), code_digest()])
    if state == study.store.current().published_digest and is_published(study):
        return False
    if contents.lost:
        raise StoreError(f"The snapshot of {contents.lost[0]} is gone, so the database was left as it was. {REPAIR}")
    for snapshot in contents.shown.values():
        snapshot.verify()
    try:
        _rebuild(study, contents, state, tell)
    except OSError as error:
        raise write_failure(study.folder, error) from None
    except duckdb.Error as error:
        cause = str(error).splitlines()[0] if isinstance(error, _OF_THE_DISK) else type(error).__name__
        raise StoreError(f"{study.store.database} could not be built: {cause}. It was left as it was.") from None

    for reason in dict.fromkeys(contents.removed.values()):
        keys = [key for key, why in contents.removed.items() if why == reason]
        tell(f"Taken out of the tables and the reports, each because {reason}: {', '.join(keys)}.")
    return True


def _rebuild(study: StudyFile, contents: Contents, state: str, tell: Callable[[str], None]) -> None:
    store, before = study.store, study.store.current()
    tables = _tables(study, contents)
    own_tables = sorted({*tables, *before.database_tables})
    # Recorded first as well, so that after a kill no table looks like a user's own, and no stale result looks current.
    store.update(database_tables=own_tables, stale=sorted({*contents.stale, *before.stale}), published_digest="")
    if set_aside := database.build(store.database, tables, own_tables):
        tell(f"store.duckdb had been changed by hand, so it was kept as store/{set_aside.name}.")
    written = _write_reports(study, contents)
    _remove(study.reports, set(before.report_files) - set(written))
    history.record(store, fingerprints(contents.shown), contents.stale, is_complete=contents.is_complete)
    store.update(
        published=fingerprints(contents.shown),
        stale=list(contents.stale),
        published_digest=state,
        database_tables=list(tables),
        report_files=written,
    )


def _tables(study: StudyFile, contents: Contents) -> dict[str, DatabaseTable]:
    schemas = table_schemas(study.dictionary, study.registry.analyses.values())
    tables = {name: DatabaseTable(schema) for name, schema in schemas.items()}
    for key, snapshot in contents.shown.items():
        for name, file in snapshot.table_files().items():
            tables.setdefault(name, DatabaseTable(OF_AN_ANALYSIS))
            retyped = (
                _retyped(snapshot.scan(name).collect_schema(), tables[name].schema) if key in contents.stale else []
            )
            tables[name].files.append(TableFile(file, names_in(key), retyped))
    described = [(v.name, v.table, v.meaning, v.kind, v.unit, v.allowed) for v in study.dictionary.values()]
    tables["variables"].rows = pl.DataFrame(described, tables["variables"].schema, orient="row")
    tables["status"].rows, tables["withdrawals"].rows = contents.status, withdrawals(study.store)
    return tables


def _retyped(stored: pl.Schema, wanted: pl.Schema) -> list[str]:
    """Return a stale table's columns whose variable has since been given another `kind`, such as number for text."""
    shared = [name for name in stored if name in wanted and stored[name] not in (wanted[name], pl.Null)]
    return [name for name in shared if not (stored[name].is_numeric() and wanted[name].is_numeric())]


def _write_reports(study: StudyFile, contents: Contents) -> list[str]:
    from cohortex.reports.index_page import index_page

    written = []
    for key, snapshot in contents.shown.items():
        site = {name: path for name, path in snapshot.files().items() if name.startswith(f"{SITE}/")}
        for name, source in site.items():
            written.append(name.removeprefix(f"{SITE}/"))
            with replacing(study.reports / written[-1]) as draft:
                if key in contents.stale and source.suffix == ".html":
                    page = marked_stale(source.read_text(encoding="utf-8"), contents.stale[key])
                    draft.write_text(page, encoding="utf-8")
                else:
                    shutil.copyfile(source, draft)
    replace_text(study.reports / "index.html", index_page(study, contents.shown, contents.stale, contents.status))
    return [*written, "index.html"]


def _remove(folder: Path, names: set[str]) -> None:
    """Remove only what an earlier run wrote: people keep their own files among the reports."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
