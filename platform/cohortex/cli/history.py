"""Commands about a store's past: its versions, what changed, and what lies behind a score."""

from pathlib import Path

import click

from cohortex.options import format_option, study_option


@click.command()
@format_option
@study_option
def history(form: str, folder: Path) -> None:
    """List the versions of the store that are kept."""
    import polars as pl

    from cohortex.output import show
    from cohortex.store.history import versions
    from cohortex.store.snapshots import Store
    from cohortex.wording import preview

    rows, before = [], dict[str, str]()
    for version in versions(Store(folder / "store")):
        changed = [key for key, fingerprint in version.snapshots.items() if before.get(key) != fingerprint]
        rows.append((version.number, f"{version.created:%Y-%m-%d %H:%M} UTC", version.is_complete, preview(changed, 4)))
        before = version.snapshots
    show(pl.DataFrame(rows, ["version", "made", "complete", "changed"], orient="row"), form)


@click.command()
@click.option(
    "--from", "earlier", type=click.IntRange(1), metavar="VERSION", help="[default: the last complete one before]"
)
@click.option("--to", "later", type=click.IntRange(1), metavar="VERSION", help="[default: the latest]")
@format_option
@study_option
def diff(earlier: int | None, later: int | None, form: str, folder: Path) -> None:
    """Show what changed between two versions of the store, and write it as a page in reports/.

    The table and the page hold counts. CSV and JSON list every change, with participant ids.
    """
    import polars as pl

    from cohortex.output import show
    from cohortex.pipeline.changes import write_changes
    from cohortex.reports.changes_page import change_tables

    found, page = write_changes(folder, earlier, later)
    if form != "table":
        show(found, form)
    for table in change_tables(found, "{:,}".format) if form == "table" else ():
        click.secho(table.name, bold=True)
        show(pl.DataFrame(table.rows, list(table.columns), orient="row"), form)
        click.echo()
    click.echo(f"{'Report' if found.height else 'Nothing changed. Report'}: {page}", err=True)


@click.command()
@click.option("--keep", type=click.IntRange(0), default=0, show_default=True, help="Earlier versions to keep.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Delete this model's earlier trainings instead.")
@click.option("--dry-run", is_flag=True, help="Only say what would be deleted.")
@study_option
def prune(keep: int, models: tuple[str, ...], dry_run: bool, folder: Path) -> None:
    """Delete old snapshots and the cache. What is in force stays, and so do trained models unless they are named."""
    from cohortex.pipeline.plan import plan
    from cohortex.store.history import remove, unreferenced
    from cohortex.study import StudyFile
    from cohortex.wording import counted

    study = StudyFile.load(folder)
    with study.store.writing(lambda: click.echo("Waiting for a run of this study to finish.", err=True)):
        # Trained models cannot be remade once their data are gone, so they go only by name.
        named = {f"models/{name}" for name in models}
        old = [
            snapshot
            for snapshot in unreferenced(study.store, plan(study), keep)
            if (snapshot.manifest.key in named if named else not snapshot.manifest.key.startswith("models/"))
        ]
        if spared := sorted(named - {snapshot.manifest.key for snapshot in old}):
            raise click.ClickException(
                f"There is no earlier training of {spared[0]}. The one in force stays until a run has replaced it."
            )
        size = sum(path.stat().st_size for snapshot in old for path in snapshot.folder.rglob("*") if path.is_file())
        for snapshot in old:
            click.echo(
                f"{snapshot.manifest.key} of {snapshot.manifest.created:%Y-%m-%d} ({snapshot.manifest.fingerprint})"
            )
        if not dry_run:
            remove(study.store, old)
    click.echo(
        f"{'Would delete' if dry_run else 'Deleted'} {counted(len(old), 'snapshot')}, {size / 1e6:,.1f} MB.", err=True
    )


@click.command()
@click.argument("model")
@click.argument("cohort")
@click.argument("participant", required=False)
@study_option
def trace(model: str, cohort: str, participant: str | None, folder: Path) -> None:
    """Print, as JSON, the model, settings, code and source files behind the scores in the store's tables."""
    import json

    import polars as pl

    from cohortex.store.snapshots import Store
    from cohortex.wording import suggestion

    store, key = Store(folder / "store"), f"scores/{model}/{cohort}"
    published = store.current().published or {}
    if key not in published:
        raise click.ClickException(
            f"The store has no {key}. {suggestion(key, (name for name in published if name.startswith('scores/')))}"
        )
    behind, entries = [key], []
    for name in behind:
        if snapshot := store.find(name, published[name]):
            entries.append(snapshot.manifest.model_dump(mode="json", exclude={"format", "summary", "people_withdrawn"}))
            behind += [upstream for upstream in snapshot.manifest.upstream if upstream not in behind]
            table = {key: "scores", f"models/{model}": "training"}.get(name, "")
            if participant and table in snapshot.table_files():
                rows = snapshot.read(table).filter(pl.col("participant_id") == participant)
                if name == key and rows.is_empty():
                    raise click.ClickException(f"{cohort} has no such participant.")
                entries[-1][table] = json.loads(
                    (rows.filter(cohort=cohort) if table == "training" else rows).write_json()
                )
    click.echo(json.dumps(entries, indent=2))
