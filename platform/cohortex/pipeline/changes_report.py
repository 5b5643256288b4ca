"""Write the page on what changed between two versions of a store.

Two freezes may differ by a few people, and no audit covers both. The page therefore has no total, no exact count,
and no figure from which a count could be worked out.
"""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from cohortex.analysis.rows import EFFECTS, METRICS, ResultTable
from cohortex.disclosure.control import Disclosure
from cohortex.evaluation.stored import read_audited, records_of
from cohortex.pipeline.changes import changed_figures, labelled, stale_caution
from cohortex.presentation.sections import Section
from cohortex.reports.changes_page import OF_RESULTS, change_sections, change_tables
from cohortex.reports.pages import Report
from cohortex.store.documents import Version
from cohortex.store.snapshots import Snapshot, Store

_LEFT_OUT = (
    "A figure that would give away a count, such as a sensitivity, is left out or shown as a dash. "
    "`cohortex diff` prints them all."
)


def write_changes(store: Store, first: Version, last: Version, found: pl.DataFrame, smallest_count: int) -> Path:
    """Write the page, given the changes that were found, and return its path."""
    disclosure = Disclosure(smallest_count)
    is_of_results = pl.col("change").is_in(OF_RESULTS)
    figures = _published_changes(store, first, last, disclosure)
    public = pl.concat([found.filter(~is_of_results), *figures], how="diagonal")
    sections = change_sections(change_tables(public, lambda count: str(disclosure.count(count))))
    if found.filter(is_of_results).height > public.filter(is_of_results).height:
        sections.append(Section("Figures left out", [_LEFT_OUT]))
    if caution := stale_caution(first, last):
        sections = [Section("Stale results", [caution]), *sections]

    cohorts = (store.find(*entry) for entry in last.snapshots.items() if entry[0].startswith("cohorts/"))
    simulated = any(cohort and cohort.summary["details"]["simulated"] for cohort in cohorts)
    title = f"Changes from version {first.number} ({first.created:%Y-%m-%d}) to {last.number} ({last.created:%Y-%m-%d})"
    page = store.folder.parent / "reports" / f"changes-{first.number}-to-{last.number}.html"
    Report(title, sections, simulated, "index.html", smallest_count).write(page, page.with_suffix(".files"))
    return page


def _published_changes(store: Store, first: Version, last: Version, disclosure: Disclosure) -> Iterator[pl.DataFrame]:
    for key, fingerprint in last.snapshots.items():
        if not key.startswith("evaluations/") or first.snapshots.get(key, fingerprint) == fingerprint:
            continue
        before, after = store.find(key, first.snapshots[key]), store.find(key, fingerprint)
        if before and after:
            metrics = [_published(each, METRICS, disclosure) for each in (before, after)]
            effects = [_published(each, EFFECTS, disclosure) for each in (before, after)]
            yield from labelled(changed_figures(metrics, effects), key)


def _published(evaluation: Snapshot, table: ResultTable, disclosure: Disclosure) -> pl.DataFrame:
    """Return a table without the figures that give counts. Release 0.1.0 did not record which those are."""
    if not records_of(evaluation):
        return table.schema.to_frame()
    rows = disclosure.rows(read_audited(evaluation, table.name), list(table.figures))
    return pl.DataFrame([row | {"n": None} for row in rows], table.schema)
