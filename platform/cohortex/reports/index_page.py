"""The page that lists a study's cohorts and models."""

from collections.abc import Mapping

import polars as pl

from cohortex.evaluation.results import headline_metric
from cohortex.reports.pages import render
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


def index_page(study: StudyFile, valid: Mapping[str, Snapshot], status: pl.DataFrame) -> str:
    summaries = {key: snapshot.summary for key, snapshot in valid.items()}
    headlines = {
        key: headline_metric(snapshot.read("metrics"))
        for key, snapshot in valid.items()
        if key.startswith("evaluations/")
    }
    return render(
        "index.html",
        study=study,
        summaries=summaries,
        headlines=headlines,
        unfinished=status.filter(pl.col("state") != "current").to_dicts(),
        simulated=any(summary["details"].get("simulated") for summary in summaries.values()),
    )
