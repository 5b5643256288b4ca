"""What some definitions can run, in a form that is kept between runs, since following the names takes seconds."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from cohortex.code_graph.data_files import DataSearch, data_search
from cohortex.code_graph.reach import Module, Reach, own_place
from cohortex.store.files import digest, file_state, has_settled
from cohortex.store.memory import recall, remember


class Part(TypedDict):
    """What is reached of one package or plugin file."""

    definitions: list[str]
    """For each module, a digest of the definitions that are reached."""
    sources: list[str]
    """For each module, a digest of all its text."""
    data: DataSearch


class Footprint(TypedDict):
    request: str
    parts: dict[str, Part]
    files: dict[str, str]
    """The source of each module."""
    places: dict[str, str | None]
    """Where each package was found. A library has no place."""
    plugin_folders: list[str]
    states: dict[str, str | None]
    """The state of each file and folder that was read."""


_found: dict[str, Footprint] = {}


def footprint_of(
    roots: Sequence[str], unentered: Sequence[str], uncalled: Sequence[str], memory: Path | None
) -> Footprint:
    """Return what `Reach` finds. The file `memory` remembers it for as long as none of that code is touched."""
    request = digest([roots, unentered, uncalled])
    footprint: Footprint | None = _found.get(request) or recall(memory)
    if not footprint or footprint["request"] != request or not _is_current(footprint, roots):
        footprint = _traced(request, Reach(roots, unentered, uncalled))
        if all(has_settled(state) for state in footprint["states"].values() if state):
            remember(memory, footprint)
    _found[request] = footprint
    return footprint


def _traced(request: str, reach: Reach) -> Footprint:
    by_part: dict[str, list[Module]] = {}
    for module in reach.modules.values():
        if module.reached or module.imports:
            part = module.name.partition(".")[0] if module.package else module.file.name
            by_part.setdefault(part, []).append(module)
    # Another release may follow the same names differently.
    of_this_package = {str(file): file_state(file) for file in Path(__file__).parent.glob("*.py")}
    return Footprint(
        request=request,
        parts={name: _part(modules) for name, modules in by_part.items()},
        files={name: str(module.file) for name, module in reach.modules.items()},
        places={package: str(place) if place else None for package, place in reach.places.items()},
        plugin_folders=[str(folder) for folder in reach.plugin_folders()],
        states=reach.states | of_this_package,
    )


def _part(modules: Sequence[Module]) -> Part:
    def definitions(module: Module) -> str:
        return digest([[unit["digest"] for _, unit in sorted(module.reached.items())], sorted(module.imports)])

    return Part(
        definitions=[definitions(module) for module in modules],
        sources=[digest(hashlib.sha256(module.source).hexdigest()) for module in modules],
        data=data_search(modules),
    )


def _is_current(footprint: Footprint, roots: Sequence[str]) -> bool:
    """Tell whether the same names still lead to the same files, and none of those has been touched."""
    if any(file_state(path) != state for path, state in footprint["states"].items()):
        return False
    folders = [Path(folder) for folder in footprint["plugin_folders"]]
    for package, was_at in footprint["places"].items():
        place = own_place(package, roots, folders)
        if (str(place) if place else None) != was_at:
            return False
    return True
