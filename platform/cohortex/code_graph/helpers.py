"""Import a plugin file's helper modules afresh when they have been edited, as in a notebook or the Dagster UI."""

import sys
from collections.abc import Collection
from contextlib import suppress
from importlib import invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path

from cohortex.code_graph.modules import locate, modules_in, was_edited
from cohortex.code_graph.reach import Reach


def helpers_of(plugin: str, installed: Collection[str]) -> dict[str, Path]:
    """Return the files of a plugin and of the modules that it imports, other than libraries and `installed` plugins."""
    modules = Reach([plugin], unentered=installed, whole_modules=True).modules
    return {name: module.file for name, module in modules.items()}


def forget_outdated_helpers(plugin: str, path: Path, installed: Collection[str]) -> None:
    """Forget all of a plugin's helpers if one is outdated, since the others may hold things that came from it."""
    invalidate_caches()
    helpers = {name: file for name, file in helpers_of(plugin, installed).items() if name != plugin}
    is_outdated = any(was_edited(name, file) or _is_of_another_study(name, path) for name, file in helpers.items())
    for name, file in helpers.items():
        if is_outdated:
            sys.modules.pop(name, None)
        # Python trusts bytecode after an edit that keeps the file's size and falls within the same second.
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()


def _is_of_another_study(name: str, plugin: Path) -> bool:
    own = modules_in(plugin.parent).get(name)
    return own is not None and own.suffix == ".py" and own != locate(name)
