"""The page that lists a study's cohorts and models."""

from collections.abc import Mapping

import polars as pl

from cohortex.reports.pages import render
from cohortex.store.snapshots import Snapshot
from cohortex.study import Study


def index_page(study: Study, valid: Mapping[str, Snapshot], status: pl.DataFrame) -> str:
    summaries = {key: snapshot.summary for key, snapshot in valid.items()}
    headline = (
        (pl.col("evaluation") == "primary") & (pl.col("subgroup") == "all") & pl.col("metric").is_in(["auc", "r2"])
    )
    headlines = {
        key: next(snapshot.read("metrics").filter(headline).iter_rows(named=True), None)
        for key, snapshot in valid.items()
        if "metrics" in snapshot.table_files()
    }
    return render(
        "index.html",
        study=study,
        summaries=summaries,
        headlines=headlines,
        unfinished=status.filter(pl.col("state") != "current").to_dicts(),
        simulated=any(summary["details"].get("simulated") for summary in summaries.values()),
    )
