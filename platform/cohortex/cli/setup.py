"""Commands for setting a study up."""

from importlib.resources import files
from pathlib import Path

import click

from cohortex.options import format_option, study_option

_IGNORED = "# These hold participant data.\nraw/\nstore/\nreports/\n.cohortex/\n"


@click.command()
@click.argument("directory", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@study_option
def init(directory: Path | None, folder: Path) -> None:
    """Start a study, with a cohortex.toml to fill in."""
    folder = directory or folder
    study_file = folder / "cohortex.toml"
    if study_file.exists():
        raise click.ClickException(f"{study_file} exists already, and was left as it is.")
    (folder / "raw").mkdir(parents=True, exist_ok=True)
    study_file.write_bytes(files(__package__).joinpath("starter.toml").read_bytes())
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(_IGNORED, encoding="utf-8")
    click.echo(f"Wrote {study_file}. Describe your cohorts in it, then use `cohortex run`.", err=True)


@click.command()
@format_option
@study_option
def plugins(form: str, folder: Path) -> None:
    """List the adapters, scorers, analyses, variables and commands that plugins provide."""
    import polars as pl

    from cohortex.output import show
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
