"""What the Dagster UI shows of a result: figures, columns and links, and never a participant's row."""

from collections.abc import Mapping
from typing import Any

import dagster as dg
import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.pipeline.contents import Contents
from cohortex.pipeline.report_step import PREVIEW
from cohortex.pipeline.run import Result
from cohortex.pipeline.step import SITE, summary_of
from cohortex.reports.pages import svg_address
from cohortex.store.snapshots import Snapshot, scan_table
from cohortex.study import StudyFile
from cohortex_assets.report_server import report_url

SEVERITY = dg.AssetCheckSeverity.WARN
"""Checks warn and never block: what could make a result wrong was set aside, or failed the step."""

_MAIN_TABLES = ("visits", "training", "scores", "metrics", "comparisons")


def of_result(study: StudyFile, result: Result) -> dict[str, Any]:
    made = {} if result.reused else {"made because": result.reason}
    return of_snapshot(study, result.snapshot) | {"reused": result.reused} | made


def of_snapshot(study: StudyFile, snapshot: Snapshot) -> dict[str, Any]:
    summary = summary_of(snapshot)
    entries: dict[str, Any] = {"summary": summary.headline, **summary.counts}
    if pages := [name for name in snapshot.files() if name.startswith(f"{SITE}/") and name.endswith(".html")]:
        # A scorer's own pages lie deeper than its report, or beside it.
        report = min(pages, key=lambda name: (not name.endswith("/report.html"), name.count("/")))
        entries["report"] = dg.MetadataValue.url(report_url(study, report.removeprefix(f"{SITE}/")))
    if summary.notes:
        entries["notes"] = dg.MetadataValue.text("\n".join(summary.notes))
    if coverage := summary.details.get("coverage"):
        entries["coverage"] = _coverage(coverage, int(summary.counts["participants"]))
    if (preview := snapshot.folder / PREVIEW).exists():
        entries["figure"] = dg.MetadataValue.md(f"![figure]({svg_address(preview.read_bytes())})")
    entries["snapshot"] = dg.MetadataValue.path(snapshot.folder.relative_to(study.folder))
    return entries | _columns(snapshot, study.dictionary)


def of_database(study: StudyFile, contents: Contents) -> dict[str, Any]:
    return {
        "database": dg.MetadataValue.path(study.store.database),
        "report": dg.MetadataValue.url(report_url(study, "index.html")),
        "results": len(contents.shown),
        "stale results": len(contents.stale),
    }


def check_results(snapshot: Snapshot) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(check_name=name, passed=check.passed, description=check.detail, severity=SEVERITY)
        for name, check in summary_of(snapshot).checks.items()
    ]


def _columns(snapshot: Snapshot, dictionary: Dictionary) -> dict[str, dg.TableSchema]:
    """Describe the columns of each table that has rows. Dagster gives one table of an asset a section of its own."""
    if snapshot.damaged_files:
        return {}
    schemas = {}
    for name, path in snapshot.table_files().items():
        table = scan_table(path)
        if name in _MAIN_TABLES:
            schemas["dagster/column_schema"] = _table_schema(table.collect_schema(), dictionary)
        elif table.select(pl.len()).collect().item():
            schemas[f"columns of {name}"] = _table_schema(table.collect_schema(), dictionary)
    return schemas


def _table_schema(schema: Mapping[str, pl.DataType], dictionary: Dictionary) -> dg.TableSchema:
    meanings = {name: dictionary[name].meaning for name in schema if name in dictionary}
    return dg.TableSchema([dg.TableColumn(name, str(kind), meanings.get(name)) for name, kind in schema.items()])


def _coverage(people_with: dict[str, int], people: int) -> dg.MarkdownMetadataValue:
    rows = [
        f"| `{name}` | {count:,} | {count / people:.0%} |"
        for name, count in sorted(people_with.items(), key=_brain_last)
    ]
    return dg.MetadataValue.md("\n".join(["| Variable | People | Share |", "|---|--:|--:|", *rows]))


def _brain_last(entry: tuple[str, int]) -> tuple[bool, str]:
    return entry[0].startswith(("thickness_", "volume_")), entry[0]
