"""Build what people look at, `store.duckdb` and `reports/`, from the snapshots."""

from collections.abc import Callable
from dataclasses import replace

import duckdb
import polars as pl

from cohortex.errors import StoreError
from cohortex.pipeline.contents import Contents
from cohortex.pipeline.database_tables import DatabaseTables
from cohortex.pipeline.reasons import fingerprints
from cohortex.pipeline.report_files import write_reports
from cohortex.pipeline.withdrawals import withdrawals
from cohortex.store import database, history
from cohortex.store.access import write_failure
from cohortex.store.database import DatabaseTable
from cohortex.study import StudyFile

# The messages of DuckDB's other errors can quote participants' rows.
_OF_THE_DISK = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


def rebuild(study: StudyFile, contents: Contents, state: str, run_id: str, tell: Callable[[str], None]) -> None:
    """Replace the database and the reports, and record `state` as that which they were built from."""
    try:
        _rebuild(study, contents, state, run_id, tell)
    except OSError as error:
        raise write_failure(study.folder, error) from None
    except duckdb.Error as error:
        cause = str(error).splitlines()[0] if isinstance(error, _OF_THE_DISK) else type(error).__name__
        raise StoreError(f"{study.store.database} could not be built: {cause}. It was left as it was.") from None


def _rebuild(study: StudyFile, contents: Contents, state: str, run_id: str, tell: Callable[[str], None]) -> None:
    store, before = study.store, study.store.current()
    tables = DatabaseTables(study, contents.shown, contents.stale)
    own_tables = sorted({*tables.all, *before.database_tables})
    # Recorded first as well, so that after a kill no table looks like a user's own, and no stale result looks current.
    store.update(database_tables=own_tables, stale=sorted({*contents.stale, *before.stale}), published_digest="")
    further = _with_own_rows(tables.beyond_base, study, contents)
    if set_aside := database.build(store.database, tables.base(), further, own_tables):
        tell(f"store.duckdb had been changed by hand, so it was kept as store/{set_aside.name}.")
    written = write_reports(study, contents, before.report_files)
    history.record(store, fingerprints(contents.shown), contents.stale, run_id, is_complete=contents.is_complete)
    store.update(
        published=fingerprints(contents.shown),
        stale=list(contents.stale),
        failures=contents.failures,
        earlier_pages={key: page.snapshot.manifest.fingerprint for key, page in contents.earlier_pages.items()},
        published_digest=state,
        database_tables=list(tables.all),
        report_files=written,
    )


def _with_own_rows(tables: dict[str, DatabaseTable], study: StudyFile, contents: Contents) -> dict[str, DatabaseTable]:
    """Fill the tables that describe the study and the store, which no snapshot has."""
    described = [(v.name, v.table, v.meaning, v.kind, v.unit, v.allowed) for v in study.dictionary.values()]
    rows = {
        "variables": pl.DataFrame(described, tables["variables"].schema, orient="row"),
        "status": contents.status,
        "checks": contents.checks,
        "withdrawals": withdrawals(study.store),
    }
    return tables | {name: replace(tables[name], rows=rows[name]) for name in rows}
