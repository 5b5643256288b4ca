"""The page on one model."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from cohortex.evaluation.results import Results
from cohortex.reports import figures
from cohortex.reports.pages import render
from cohortex.scoring.card import Card
from cohortex.scoring.flow import Flow
from cohortex.scoring.scorer import Scorer
from cohortex.store.snapshots import Manifest


@dataclass(frozen=True)
class CohortResults:
    name: str
    simulated: bool
    notes: list[str]
    flags: dict[str, int]
    results: Results
    metrics: pl.DataFrame

    @property
    def figures(self) -> dict[str, dict[str, Any]]:
        return {row["metric"]: row for row in self.metrics.iter_rows(named=True)}


@dataclass(frozen=True)
class ModelResults:
    name: str
    scorer: Scorer
    card: Card
    notes: list[str]
    training: Flow | None
    cohorts: list[CohortResults]
    manifests: list[Manifest]


def write_model_page(model: ModelResults, folder: Path, preview: Path) -> None:
    """Write `report.html` into `folder`, and its ROC figure to `preview`."""
    curves = {
        f"{cohort.name} (AUC {cohort.figures['auc']['value']:.2f})": cohort.results.roc
        for cohort in model.cohorts
        if cohort.results.roc
    }
    roc = figures.roc_figure(curves) if curves else None
    if roc:
        roc.savefig(preview, dpi=90)
    histograms = {
        cohort.name: _embedded(figures.histogram_figure(histogram, cohort.results.threshold, model.scorer.title))
        for cohort in model.cohorts
        if (histogram := cohort.results.histogram)
    }
    simulated = model.card.simulated or any(cohort.simulated for cohort in model.cohorts)
    page = render("model.html", model=model, simulated=simulated, roc=roc and _embedded(roc), histograms=histograms)
    folder.mkdir()
    (folder / "report.html").write_text(page, encoding="utf-8")


def _embedded(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figures.as_svg(figure)).decode()
