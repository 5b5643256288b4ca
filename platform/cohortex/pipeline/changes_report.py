"""Write the page on what changed between two versions of a store.

Two freezes may differ by a few people, and no audit covers both. The page therefore has no total, no exact count,
and no figure from which a count could be worked out.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from cohortex.analysis.rows import EFFECTS, METRICS, ResultTable
from cohortex.disclosure.control import Disclosure
from cohortex.evaluation.stored import read_audited, records_of
from cohortex.pipeline.changes import changed_figures, labelled, stale_caution
from cohortex.pipeline.report_files import link_pages
from cohortex.presentation.sections import Note, Section
from cohortex.reports.changes_page import OF_RESULTS, change_sections
from cohortex.reports.pages import write_page
from cohortex.reports.report import Report
from cohortex.reports.vocabulary import labels_of_study, results_in_words
from cohortex.store.documents import Version
from cohortex.store.snapshots import Snapshot, Store
from cohortex.study import StudyFile

_LEFT_OUT = (
    "A figure that would give away a count, such as a sensitivity, is left out or shown as a dash, and so are "
    "pooled figures. The command cohortex diff prints them all."
)


def write_changes(study: StudyFile, first: Version, last: Version, found: pl.DataFrame) -> Path:
    """Write the page, given the changes that were found, and return its path."""
    store, disclosure, labels = study.store, Disclosure(study.smallest_count), labels_of_study(study)
    is_of_results = pl.col("change").is_in(OF_RESULTS)
    figures = _published_changes(store, first, last, disclosure)
    public = pl.concat([found.filter(~is_of_results), *figures], how="diagonal")
    sections = change_sections(public, lambda count: str(disclosure.count(count)), labels)
    if found.filter(is_of_results).height > public.filter(is_of_results).height:
        sections.append(Section("Figures left out", [_LEFT_OUT]))
    if caution := stale_caution(first, last):
        sections[0] = replace(sections[0], blocks=[*sections[0].blocks, Note(results_in_words(caution))])

    cohorts = (store.find(*entry) for entry in last.snapshots.items() if entry[0].startswith("cohorts/"))
    simulated = any(cohort and cohort.summary["details"]["simulated"] for cohort in cohorts)
    title = f"Changes from version {first.number} to {last.number}"
    dates = f"{first.created:%Y-%m-%d} to {last.created:%Y-%m-%d}"
    page = study.reports / f"changes-{first.number}-to-{last.number}.html"
    report = Report(title, sections, simulated, dates, labels=labels, smallest_count=disclosure.smallest)
    write_page(report, page, page.with_suffix(".files"))
    link_pages(study)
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
