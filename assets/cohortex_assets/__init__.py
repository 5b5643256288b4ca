"""A study's steps as Dagster assets, and the commands that run them.

Every `cohortex` command loads this package, so it imports Dagster only when it is used.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

import cohortex
from cohortex_assets import commands

if TYPE_CHECKING:
    import dagster as dg

__all__ = ["study_assets"]


def study_assets(
    folder: str | os.PathLike[str],
    key_prefix: str | Sequence[str] | None = None,
    deps: "Mapping[str, Sequence[dg.AssetsDefinition | dg.AssetSpec | dg.AssetKey | str]] | None" = None,
) -> "dg.Definitions":
    """Return a study's assets and its sensor, to merge into a Dagster project. They bring no job, executor or resource.

    Parameters
    ----------
    folder : path
        The folder that holds `cohortex.toml`.
    key_prefix : str or sequence of str, optional
        Goes before every asset's key, group and op name. Each study in a project needs its own.
    deps : mapping, optional
        For a cohort's name, the project's own assets that must be made before it is read. Its files need not exist
        until then.

    Examples
    --------
    >>> study = study_assets("memory", key_prefix="memory", deps={"oasis": [download]})  # doctest: +SKIP
    >>> defs = dg.Definitions.merge(dg.Definitions(assets=[download]), study)  # doctest: +SKIP
    """
    from cohortex.study import StudyFile
    from cohortex_assets.embedded import embedded_definitions

    return embedded_definitions(StudyFile.load(folder), key_prefix or (), deps or {})


@cohortex.hookimpl
def register_commands(register: Callable[[click.Command], None]) -> None:
    for command in (commands.run, commands.ui, commands.reports, commands.demo):
        register(command)
