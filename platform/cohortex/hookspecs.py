"""What a plugin can add. Hooks only register; behaviour lives on ordinary classes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import click

    from cohortex.analysis.contract import Analysis
    from cohortex.dictionary import RecordKind, Variable
    from cohortex.harmonise.adapter import Adapter
    from cohortex.scoring.scorer import Scorer

hookspec = pluggy.HookspecMarker("cohortex")
hookimpl = pluggy.HookimplMarker("cohortex")


@hookspec
def register_adapters(register: Callable[[type["Adapter"]], None]) -> None:
    """Call `register` with each subclass of `cohortex.Adapter`."""


@hookspec
def register_scorers(register: Callable[[type["Scorer"]], None]) -> None:
    """Call `register` with each subclass of `cohortex.Scorer`."""


@hookspec
def register_analyses(register: Callable[[type["Analysis"]], None]) -> None:
    """Call `register` with each subclass of `cohortex.Analysis`."""


@hookspec
def register_variables(register: Callable[["Variable"], None]) -> None:
    """Call `register` with each `cohortex.Variable` to add to the dictionary."""


@hookspec
def register_records(register: Callable[["RecordKind"], None]) -> None:
    """Call `register` with each `cohortex.RecordKind` to give a table in the store."""


@hookspec
def register_commands(register: Callable[["click.Command"], None]) -> None:
    """Call `register` with each Click command to add to the command line."""
