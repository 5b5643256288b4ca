"""The commands that start Dagster. They import it only when they run."""

from pathlib import Path

import click

from cohortex.options import study_option


@click.command()
@click.option("--cohort", "cohorts", multiple=True, metavar="NAME", help="Only this cohort. Can be repeated.")
@click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Only this model and what it needs. Can be repeated."
)
@study_option
def run(cohorts: tuple[str, ...], models: tuple[str, ...], folder: Path) -> None:
    """Harmonise, train, score, evaluate and report. What has not changed is reused."""
    _run(folder, cohorts, models)


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@study_option
def ui(port: int, folder: Path) -> None:
    """Serve the Dagster UI for the study, to this computer only."""
    from cohortex.study import StudyFile

    study = StudyFile.load(folder)

    from cohortex_assets.webserver import serve

    click.echo(f"Open http://127.0.0.1:{port} once Dagster has started. Ctrl-C stops it.", err=True)
    serve(study, port)


@click.command()
@click.argument("directory", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--study",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo",
    metavar="DIR",
    help="The same as DIR.",
)
def demo(directory: Path | None, folder: Path) -> None:
    """Simulate a study in DIR (default: demo) and run it."""
    from cohortex.pipeline.changes import changes, chosen_versions, write_changes
    from cohortex.store.snapshots import Store
    from cohortex_assets.demo import earlier_freeze, write_demo

    folder = directory or folder
    if is_new := write_demo(folder):
        click.echo(
            "First an earlier data freeze of one cohort, so that `cohortex diff` has something to show.", err=True
        )
        with earlier_freeze(folder):
            _run(folder, ("clinic",), ("ad",), names_report=False)
        click.echo("\nNow the whole study.", err=True)
    _run(folder, (), ())
    if is_new:
        store = Store.of_study(folder.resolve())
        first, last = chosen_versions(store, None, None)
        page = write_changes(store, first, last, changes(store, first, last))
        click.echo(f"What the new freeze changed: {page}", err=True)


def _run(folder: Path, cohorts: tuple[str, ...], models: tuple[str, ...], *, names_report: bool = True) -> None:
    from cohortex.pipeline.plan import select
    from cohortex.study import StudyFile

    study = StudyFile.load(folder)
    keys = select(study, cohorts, models)

    from cohortex_assets.launch import launch

    succeeded = launch(study, keys)
    if names_report and (index := study.reports / "index.html").exists():
        click.echo(f"Report: {index}")
    if not succeeded:
        raise click.exceptions.Exit(1)
