"""A study's steps as Dagster assets, and the commands that run them."""

from collections.abc import Callable

import click

import cohortex
from cohortex_assets import commands


@cohortex.hookimpl
def register_commands(register: Callable[[click.Command], None]) -> None:
    for command in (commands.run, commands.ui, commands.demo):
        register(command)
