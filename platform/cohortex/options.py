"""Options that commands share, those of plugins too."""

from pathlib import Path

import click

study_option = click.option(
    "--study",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="The folder that holds cohortex.toml.  [default: here]",
)

format_option = click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)

seed_option = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
