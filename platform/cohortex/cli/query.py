"""Commands that read the store."""

from pathlib import Path

import click

from cohortex.completion import complete_cohorts, complete_models
from cohortex.options import format_option, study_option


@click.command()
@click.argument("query")
@format_option
@study_option
def sql(query: str, form: str, folder: Path) -> None:
    """Query the harmonised store. `cohortex sql "SHOW TABLES"` lists its tables."""
    from cohortex.presentation.output import show
    from cohortex.store.database import fetch

    show(fetch(folder, query), form)
    _warn_if_stale(folder)


@click.command()
@click.argument("table")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--cohort",
    "cohorts",
    multiple=True,
    metavar="NAME",
    shell_complete=complete_cohorts,
    help="Keep only this cohort. Can be repeated.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    shell_complete=complete_models,
    help="Keep only this model. Can be repeated.",
)
@click.option(
    "--threshold", type=float, help="For `eligible`: the score from which people are positive.  [default: the model's]"
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@study_option
def export(
    table: str,
    file: Path,
    cohorts: tuple[str, ...],
    models: tuple[str, ...],
    threshold: float | None,
    force: bool,
    folder: Path,
) -> None:
    """Write a TABLE of the store, or a query's result, to a .csv, .xlsx or .parquet FILE.

    The TABLE `eligible` lists the people who could be invited to a trial.
    """
    import polars as pl

    from cohortex.presentation.output import write
    from cohortex.store.database import fetch, quoted
    from cohortex.wording import counted, suggestion

    if file.exists() and not force:
        raise click.ClickException(f"{file} exists. Choose another name, or add --force.")
    if table == "eligible":
        from cohortex.pipeline.eligible import eligible
        from cohortex.study import StudyFile

        frame, cohorts, models = eligible(StudyFile.load(folder), cohorts, models, threshold), (), ()
    elif threshold is not None:
        raise click.UsageError("--threshold applies only to `eligible`.")
    else:
        frame = fetch(folder, f"FROM {quoted(table)}" if table.isidentifier() else table)
    for column, names in (("cohort", cohorts), ("model", models)):
        if names and column not in frame.columns:
            raise click.ClickException(f"--{column} does not apply: there is no {column} column.")
        for name in names:
            if name not in (known := frame[column].drop_nulls().unique().sort().to_list()):
                raise click.ClickException(f"There are no rows of the {column} '{name}'. {suggestion(name, known)}")
        frame = frame.filter(pl.col(column).is_in(names)) if names else frame
    write(frame, file)
    click.echo(f"Wrote {counted(frame.height, 'row')} to {file}.", err=True)
    _warn_if_stale(folder)


def _warn_if_stale(folder: Path) -> None:
    from cohortex.store.snapshots import Store

    if notice := Store.of_study(folder).stale_notice():
        click.echo(notice, err=True)
