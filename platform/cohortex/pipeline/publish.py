"""Build what people look at, `store.duckdb` and `reports/`, from the snapshots that stand."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import duckdb
import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.schema import TABLES, table_schema
from cohortex.errors import StoreError
from cohortex.evaluation.results import COMPARISONS, EFFECTS, METRICS, TRIALS
from cohortex.pipeline.fingerprints import code_digest, digest
from cohortex.pipeline.plan import check_freshness, fingerprints
from cohortex.pipeline.step import SITE, Step, summary_of
from cohortex.pipeline.withdrawals import WITHDRAWALS, withdrawals
from cohortex.scoring import apply
from cohortex.store import database, history
from cohortex.store.database import DatabaseTable
from cohortex.store.files import replacing
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile
from cohortex.tables import findings

STATUS = pl.Schema(dict.fromkeys(("asset", "model", "cohort", "state", "reason", "summary", "snapshot"), pl.String))


def publish(
    study: StudyFile,
    steps: Mapping[str, Step],
    snapshots: Mapping[str, Snapshot],
    failures: Mapping[str, str],
    tell: Callable[[str], None],
) -> bool:
    """Rebuild the database and the reports unless they are already right. Return whether they were rebuilt."""
    store, before = study.store, study.store.current()
    freshness = check_freshness(steps, snapshots)
    valid, why_not = freshness.current, freshness.reasons
    status = _status(steps, snapshots, valid, why_not, failures)
    state = digest([status.rows(), code_digest()])
    expected = [store.database, *(study.reports / name for name in before.report_files)]
    if before.published is not None and state == before.published_digest and all(path.exists() for path in expected):
        return False

    tables = _tables(study, steps, valid, status)
    try:
        # Both are recorded first as well, so that a run killed part-way leaves nothing that looks like a user's own.
        store.update(database_tables=sorted({*tables, *before.database_tables}), published=None)
        if set_aside := database.build(store.database, tables, [*tables, *before.database_tables]):
            tell(f"store.duckdb had been changed by hand, so it was kept as store/{set_aside.name}.")
        written = _write_reports(study, valid, status)
        _remove(study.reports, set(before.report_files) - set(written))
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).splitlines()[0]
        raise StoreError(
            f"The store or the reports could not be written: {cause}. Put that right and run again."
        ) from None
    history.record(store, fingerprints(valid), is_complete=len(valid) == len(steps))
    store.update(
        published=fingerprints(valid), published_digest=state, database_tables=list(tables), report_files=written
    )
    return True


def _status(
    steps: Mapping[str, Step],
    snapshots: Mapping[str, Snapshot],
    valid: Mapping[str, Snapshot],
    why_not: Mapping[str, str],
    failures: Mapping[str, str],
) -> pl.DataFrame:
    rows: list[dict[str, str | None]] = []
    for key, step in steps.items():
        snapshot = valid.get(key)
        state, reason = ("current", None) if snapshot else ("stale" if key in snapshots else "missing", why_not[key])
        if key in failures:
            state, reason = (
                "failed",
                failures[key] + (" Its last good result is still in the tables." if snapshot else ""),
            )
        shown = (
            {"summary": summary_of(snapshot).headline, "snapshot": snapshot.manifest.fingerprint} if snapshot else {}
        )
        rows.append({"asset": key, **step.constants, "state": state, "reason": reason, **shown})
    rows += [
        {"asset": key, "state": "removed", "reason": "it is no longer in the study file"}
        for key in snapshots
        if key not in steps
    ]
    return pl.DataFrame(rows, STATUS)


def table_schemas(dictionary: Dictionary) -> dict[str, pl.Schema]:
    """Return the database's tables, with the columns that each always has."""

    def text(*names: str) -> dict[str, pl.DataType]:
        return dict.fromkeys(names, pl.String())

    schemas: dict[str, Mapping[str, pl.DataType]] = {
        **{name: text("cohort") | table_schema(name, dictionary) for name in TABLES},
        "findings": text("cohort") | findings.SCHEMA,
        "origins": text("cohort", "variable", "origin"),
        "training": text("cohort", "participant_id", "model", "visit_id", "role") | {"fold": pl.Int64()},
        "scores": text("cohort", "participant_id", "model") | apply.SCHEMA,
        "corrected": text("cohort", "participant_id", "model", "visit_id", "scan_id"),
        "metrics": text("model", "cohort") | METRICS,
        "effects": text("model", "cohort") | EFFECTS,
        "trials": text("model", "cohort") | TRIALS,
        "comparisons": COMPARISONS,
        "variables": text("variable", "table_name", "meaning", "kind", "unit", "allowed"),
        "status": STATUS,
        "withdrawals": WITHDRAWALS,
    }
    return {name: pl.Schema(schema) for name, schema in schemas.items()}


def _tables(
    study: StudyFile, steps: Mapping[str, Step], valid: Mapping[str, Snapshot], status: pl.DataFrame
) -> dict[str, DatabaseTable]:
    tables = {name: DatabaseTable(schema) for name, schema in table_schemas(study.dictionary).items()}
    for key, snapshot in valid.items():
        for name, file in snapshot.table_files().items():
            tables[name].files.append((file, steps[key].constants))
    described = [(v.name, v.table, v.meaning, v.kind, v.unit, v.allowed) for v in study.dictionary.values()]
    tables["variables"].rows = pl.DataFrame(described, tables["variables"].schema, orient="row")
    tables["status"].rows, tables["withdrawals"].rows = status, withdrawals(study.store)
    return tables


def _write_reports(study: StudyFile, valid: Mapping[str, Snapshot], status: pl.DataFrame) -> list[str]:
    from cohortex.reports.index_page import index_page

    written = []
    for site in (snapshot.folder / SITE for snapshot in valid.values()):
        for source in sorted(path for path in site.rglob("*") if path.is_file()):
            written.append(source.relative_to(site).as_posix())
            with replacing(study.reports / written[-1]) as draft:
                shutil.copyfile(source, draft)
    with replacing(study.reports / "index.html") as draft:
        draft.write_text(index_page(study, valid, status), encoding="utf-8")
    return [*written, "index.html"]


def _remove(folder: Path, names: set[str]) -> None:
    """Remove only what an earlier run wrote: people keep their own files among the reports."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
