"""`cohortex evaluate`: the whole evaluation for a score in any table."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from cohortex.options import study_option

if TYPE_CHECKING:
    from cohortex.evaluation.analysis import Ledger


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--score", required=True, metavar="COL")
@click.option("--probability", is_flag=True, help="The score is a probability, so also judge its calibration.")
@click.option("--low-is-worse", is_flag=True, help="Low scores go with cases, as on the MMSE.")
@click.option("--id", "person", metavar="COL", help="Who each row is. A repeat is refused.  [default: participant_id]")
@click.option("--truth", metavar="COL", help="0/1, no/yes or false/true; or a number that the score estimates.")
@click.option(
    "--threshold",
    "thresholds",
    type=float,
    multiple=True,
    default=[0.5],
    show_default=True,
    help="A score at it or worse is positive. Can be repeated; the first divides the groups.",
)
@click.option(
    "--outcome",
    "outcomes",
    multiple=True,
    metavar="COL:FAMILY",
    help="Compare the groups on it. FAMILY: gaussian_by_group (the default), gaussian, student, skew_normal, "
    "bernoulli, cumulative_probit or adjacent_category[_probit][_cs].",
)
@click.option("--covariate", "covariates", multiple=True, metavar="COL", help="Adjust for it.")
@click.option(
    "--levels", multiple=True, metavar="COL=A,B,C", help="The order of an outcome's levels, from lowest to highest."
)
@click.option("--by", "subgroups", multiple=True, metavar="COL", help="Also give the figures in its subgroups.")
@click.option("--sd", metavar="COL", help="The score's own uncertainty.")
@click.option("--piecewise", is_flag=True, help="Also fit breakpoints to the continuous outcomes.")
@click.option("--association", is_flag=True, help="Also give their slopes, quartile contrasts and interactions.")
@click.option("--as-published", is_flag=True, help="Give slopes and breakpoints the papers' errors, with one scale.")
@click.option(
    "--prior",
    "priors",
    multiple=True,
    metavar="NAME=PRIOR",
    help="Such as 'slope=cauchy(0, 2.5)', or standardised=false.",
)
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), metavar="OUT.html")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--encoding", help="As for a cohort.")
@click.option("--decimal", type=click.Choice([".", ","]), help="As for a cohort.")
@click.option("--sheet", help="As for a cohort.")
@study_option
def evaluate(file: Path, report: Path | None, form: str, **given: Any) -> None:
    """Evaluate a score in any table that has a row for each person. No study is needed."""
    import json

    import polars as pl
    from pydantic import ValidationError

    from cohortex.dictionary.variable import Family
    from cohortex.evaluation.of_table import evaluate_table
    from cohortex.evaluation.table_columns import Request
    from cohortex.output import show
    from cohortex.scoring.evaluation import Evaluation
    from cohortex.scoring.output import Output, Worse
    from cohortex.tables.source import TextOptions
    from cohortex.wording import suggestion

    outcomes = dict(
        outcome.rsplit(":", 1) if ":" in outcome else (outcome, "gaussian_by_group") for outcome in given["outcomes"]
    )
    for family in outcomes.values():
        if family not in get_args(Family):
            raise click.BadParameter(
                f"unknown family '{family}'. {suggestion(family, get_args(Family))}", param_hint="--outcome"
            )
    if len(outcomes) < len(given["outcomes"]):
        raise click.BadParameter("give each column once.", param_hint="--outcome")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("its name must end in .html.", param_hint="--report")
    worse: Worse = "lower" if given["low_is_worse"] else "higher"
    output = Output.probability(worse=worse) if given["probability"] else Output(worse=worse)
    if not output.allows(pl.Series(given["thresholds"])):
        raise click.BadParameter("that of a probability must be from 0 to 1.", param_hint="--threshold")
    levels = {name: order.split(",") for name, order in _pairs(given["levels"]).items()}
    request = Request(
        given["score"],
        given["truth"],
        given["sd"],
        outcomes,
        levels,
        given["covariates"],
        given["subgroups"],
        given["person"],
    )
    try:
        settings = Evaluation(
            thresholds=given["thresholds"],
            as_published=given["as_published"],
            analyses=(
                "discrimination",
                "calibration",
                "uncertainty",
                "groups",
                *(name for name in ("piecewise", "association") if given[name]),
            ),
            priors={
                name: {"true": True, "false": False}.get(text, text) for name, text in _pairs(given["priors"]).items()
            },
        )
        options = TextOptions(**{name: given[name] for name in ("encoding", "decimal", "sheet")})
    except ValidationError as error:
        problem = error.errors()[0]
        raise click.UsageError(f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}") from None

    ledger, remarks = evaluate_table(file, request, output, settings, options, given["seed"])
    for line in [*remarks, *ledger.results.cautions]:
        click.echo(line, err=True)
    tables = {
        name: table.select(pl.lit(given["score"]).alias("model"), pl.lit(file.stem).alias("cohort"), pl.all()).head(
            table.height
        )
        for name, table in (("metrics", ledger.metrics), ("effects", ledger.effects))
    }
    if form == "json":
        click.echo(json.dumps({name: json.loads(table.write_json()) for name, table in tables.items()}, indent=2))
    for table in tables.values() if form == "table" else ():
        shown = table.drop(
            "model", "cohort", "evaluation", "role", "sd", "ess", "predictive_p", "rope_lower", strict=False
        )
        if shown.height:
            show(
                shown.select(column.name for column in shown if column.count()).with_columns(
                    pl.col(pl.Float64).round_sig_figs(4)
                ),
                form,
            )
            click.echo()
    if report:
        _write_report(
            report, file, ledger, {name: value for name, value in given.items() if value and name != "folder"}
        )


def _pairs(given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [text for text in given if "=" not in text]:
        raise click.UsageError(f"'{wrong[0]}' should be written NAME=VALUE.")
    return dict(text.split("=", 1) for text in given)


def _write_report(report: Path, file: Path, ledger: "Ledger", options: dict[str, Any]) -> None:
    from cohortex.reports.drawing import house_style
    from cohortex.reports.evaluated import Evaluated
    from cohortex.reports.evaluation_report import Subject, evaluation_sections
    from cohortex.reports.pages import Report
    from cohortex.tables.reader import SIMULATED_MARKER

    with file.open("rb") as stream:
        source = f"Read from {file.name}, whose SHA-256 is {hashlib.file_digest(stream, 'sha256').hexdigest()}."
    subject = Subject(options["score"], provenance=[source], settings={"cohortex evaluate": options})
    with house_style():
        sections = evaluation_sections(
            subject, [Evaluated(file.stem, ledger.results, ledger.metrics, ledger.effects, ledger.trials)]
        )
        page = Report(f"{subject.title} in {file.name}", sections, simulated=(file.parent / SIMULATED_MARKER).is_file())
        page.write(report, report.with_name(f"{report.stem}_files"))
    click.echo(f"Report: {report}", err=True)
