"""The amyloid probability trees of Maserejian et al."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import cohortex

if TYPE_CHECKING:
    import click


@cohortex.hookimpl
def register_scorers(register: Callable[["type[cohortex.Scorer]"], None]) -> None:
    from cohortex_amyloid_trees.scorer import AmyloidTrees

    register(AmyloidTrees)


@cohortex.hookimpl
def register_commands(register: Callable[["click.Command"], None]) -> None:
    from cohortex_amyloid_trees.commands import amyloid, amyloid_features

    register(amyloid)
    register(amyloid_features)
