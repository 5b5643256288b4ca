"""The page that lists a study's cohorts and models."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from cohortex.disclosure.control import Disclosure, Shown
from cohortex.disclosure.groups import Count
from cohortex.reports.pages import render
from cohortex.reports.privacy import public_notes
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


def index_page(
    study: StudyFile,
    shown: Mapping[str, Snapshot],
    stale: Collection[str],
    status: pl.DataFrame,
    disclosure: Disclosure,
) -> str:
    """Return the page, given the results to show, the keys of the stale ones among them, and the `status` table."""
    summaries = {key: snapshot.summary for key, snapshot in shown.items()}
    cohorts = {key: summary for key, summary in summaries.items() if key.startswith("cohorts/")}

    def count(key: str, name: str) -> Shown:
        return disclosure.count(_count(summaries[key], name))

    def headline(model: str, cohort: str) -> str | None:
        """Take it from the report, which has passed it through disclosure control, if that is of this evaluation."""
        key, report = f"evaluations/{model}/{cohort}", shown.get(f"reports/{model}")
        if not report or key not in shown or report.manifest.upstream.get(key) != shown[key].manifest.fingerprint:
            return None
        text: str | None = report.summary["details"].get("headlines", {}).get(cohort)
        return text

    return render(
        "index.html",
        disclosure.smallest,
        study=study,
        summaries=summaries,
        count=count,
        headline=headline,
        stale=stale,
        notes={key: public_notes(summary, disclosure) for key, summary in cohorts.items()},
        unfinished=status.filter(pl.col("state") != "current").to_dicts(),
        simulated=any(summary["details"].get("simulated") for summary in summaries.values()),
    )


def _count(summary: Mapping[str, Any], name: str) -> Count | int:
    """Return one of a summary's counts. Release 0.1.0 kept bare numbers, which cannot be audited."""
    audited = summary["details"].get("audited_counts", {})
    return Count(*audited[name]) if name in audited else int(summary["counts"].get(name, 0))
