"""The page that lists a study's cohorts and models."""

from collections.abc import Collection, Mapping

import polars as pl

from cohortex.reports.pages import render
from cohortex.reports.privacy import public_notes
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


def index_page(study: StudyFile, shown: Mapping[str, Snapshot], stale: Collection[str], status: pl.DataFrame) -> str:
    """Return the page, given the results to show, the keys of the stale ones among them, and the `status` table."""
    summaries = {key: snapshot.summary for key, snapshot in shown.items()}
    return render(
        "index.html",
        study.smallest_count,
        study=study,
        summaries=summaries,
        stale=stale,
        notes={key: public_notes(summary) for key, summary in summaries.items() if key.startswith("cohorts/")},
        unfinished=status.filter(pl.col("state") != "current").to_dicts(),
        simulated=any(summary["details"].get("simulated") for summary in summaries.values()),
    )
