"""What `cohortex evaluate` prints, and the report that it writes."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click
import polars as pl

from cohortex.analysis.rows import CURVES, EFFECTS, METRICS
from cohortex.dictionary import Dictionary
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.presentation.formatting import spelt
from cohortex.presentation.output import show
from cohortex.store.files import file_digest

_ONLY_IN_JSON = ("model", "cohort", "evaluation", "role", "analysis", "sd", "ess", "predictive_p", "rope_lower")


def print_tables(evaluation: PublishedEvaluation, form: str) -> None:
    """Print the exact rows of `metrics`, `effects` and the analyses' own tables. JSON has the figures' points too."""
    own = [table for analysis in evaluation.analyses if not analysis.always for table in analysis.tables]
    further = [table.name for table in (*own, *([CURVES] if form == "json" else []))]
    names = [METRICS.name, EFFECTS.name, *(name for name in further if evaluation.stored.tables[name].height)]
    named = {"model": pl.lit(evaluation.record.scope.score_title), "cohort": pl.lit(evaluation.cohort)}
    tables = {name: evaluation.stored.table(name).with_columns(**named) for name in names}
    if form == "json":
        ordered = {name: rows.select(*named, pl.exclude(*named)) for name, rows in tables.items()}
        click.echo(json.dumps({name: json.loads(rows.write_json()) for name, rows in ordered.items()}, indent=2))
        return
    for name, rows in tables.items():
        if rows.height:
            is_of_everyone = name != METRICS.name and (rows["subgroup"] == "all").all()
            shown = rows.drop(*_ONLY_IN_JSON, *(["subgroup"] if is_of_everyone else []), strict=False)
            filled = shown.select(column.name for column in shown if column.count())
            show(filled.with_columns(pl.col(pl.Float64).round_sig_figs(4)), form)
            click.echo()


def write_report(
    page: Path,
    file: Path,
    evaluation: PublishedEvaluation,
    options: Mapping[str, object],
    dictionary: Dictionary,
) -> None:
    from cohortex.reports.evaluation_report import ScoreDescription, evaluation_report
    from cohortex.reports.pages import write_page
    from cohortex.reports.vocabulary import labels_of_variables

    labels, title = labels_of_variables(dictionary), evaluation.record.scope.score_title
    score = ScoreDescription(
        f"{labels.heading(title)} in {spelt(file.stem)}",
        opening="The score was read from a table, so cohortex does not know whom it was trained on.",
        provenance=[f"Read from {file.name}, whose SHA-256 is {file_digest(file)}."],
        settings={"cohortex evaluate": options},
    )
    report = evaluation_report(score, [replace(evaluation, labels=labels)], labels, evaluation.disclosure.smallest)
    write_page(replace(report, exact_figures="what the command printed"), page, page.with_name(f"{page.stem}_files"))
    click.echo(f"Report: {page}", err=True)
