"""Commands for setting a study up."""

import glob
from importlib.resources import files
from pathlib import Path

import click

from cohortex.options import format_option, study_option

_IGNORED = "# These hold participant data.\nraw/\nstore/\nreports/\n.cohortex/\n"


@click.command()
@click.argument("directory", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="A table, or a download's folder, to draft the cohort and its mapping from.",
)
@click.option("--adapter", metavar="NAME", help="With --from: use this adapter.  [default: the one that fits]")
@click.option("--encoding", help="With --from: as for a cohort.")
@click.option("--sheet", help="With --from: as for a cohort.")
@study_option
def init(directory: Path | None, source: Path | None, folder: Path, **given: str | None) -> None:
    """Start a study, with a cohortex.toml to fill in or one that is drafted from your data."""
    folder = directory or folder
    study_file = folder / "cohortex.toml"
    if study_file.exists():
        raise click.ClickException(f"{study_file} exists already, and was left as it is.")
    if source:
        text = _drafted(source.resolve(), folder.resolve(), **given)
        next_step = "Read it and settle the lines in comments, then use `cohortex check`."
    elif any(given.values()):
        raise click.UsageError("--adapter, --encoding and --sheet go with --from.")
    else:
        text = files(__package__).joinpath("starter.toml").read_text(encoding="utf-8")
        next_step = "Describe your cohorts in it, then use `cohortex run`."
    (folder if source else folder / "raw").mkdir(parents=True, exist_ok=True)
    with study_file.open("x", encoding="utf-8") as file:
        file.write(text)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(_IGNORED + _ignoring(source, folder), encoding="utf-8")
    click.echo(f"Wrote {study_file}. {next_step}", err=True)


def _drafted(source: Path, folder: Path, adapter: str | None, encoding: str | None, sheet: str | None) -> str:
    from pydantic import ValidationError

    from cohortex.drafting.study import draft_study, recognised_adapter
    from cohortex.plugins import Registry
    from cohortex.tables.reader import Reader
    from cohortex.tables.source import TextOptions

    registry = Registry()
    if adapter and adapter not in registry.adapters:
        raise click.ClickException(registry.unknown("adapter", adapter, registry.adapters))
    try:
        options = TextOptions(encoding=encoding, sheet=sheet)
    except ValidationError as error:
        raise click.BadParameter(str(error.errors()[0]["ctx"]["error"]), param_hint="--encoding") from None
    reader = Reader(folder, registry.variables, options)
    kind = registry.adapters[adapter] if adapter else recognised_adapter(source, registry.adapters.values(), reader)
    return draft_study(source, kind, reader)


def _ignoring(source: Path | None, folder: Path) -> str:
    """Return the line of .gitignore for data that lie in the study, but outside raw/."""
    if source is None or not source.resolve().parent.is_relative_to(folder.resolve()):
        return ""
    inside = source.resolve().relative_to(folder.resolve())
    return "" if inside.parts[0] == "raw" else f"/{glob.escape(inside.as_posix())}\n"


@click.command()
@format_option
@study_option
def plugins(form: str, folder: Path) -> None:
    """List the adapters, scorers, analyses, variables and commands that plugins provide."""
    import polars as pl

    from cohortex.presentation.output import show
    from cohortex.study.loader import plugins_of

    registry, _ = plugins_of(folder)
    described: dict[str, dict[str, str | None]] = {
        "adapter": {name: kind.__doc__ for name, kind in registry.adapters.items()},
        "scorer": {name: kind.__doc__ for name, kind in registry.scorers.items()},
        "analysis": {name: kind.__doc__ for name, kind in registry.analyses.items()},
        "variable": {name: variable.meaning for name, variable in registry.variables.items()},
        "command": {name: command.help for name, command in registry.commands.items()},
    }
    rows = [
        (kind, name, registry.providers[kind, name][0], (text or "").strip().partition("\n")[0])
        for kind, entries in described.items()
        for name, text in sorted(entries.items())
        if (kind, name) in registry.providers
    ]
    rows += [("broken", "", plugin, problem) for plugin, problem in registry.problems.items()]
    show(pl.DataFrame(rows, ["kind", "name", "plugin", "description"], orient="row"), form)
