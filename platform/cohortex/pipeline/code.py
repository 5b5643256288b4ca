"""Digest the code that a step runs."""

import inspect
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from cohortex.code_graph.data_files import TEMPLATE_SUFFIXES, data_files
from cohortex.code_graph.footprint import footprint_of
from cohortex.code_graph.modules import Stamp, locate, stamp, was_edited
from cohortex.harmonise.adapter import Adapter
from cohortex.pipeline.fingerprints import file_digests
from cohortex.scoring.scorer import Scorer
from cohortex.store.files import digest

NUMERICAL_LIBRARIES = (
    *("numpy", "scipy", "polars", "duckdb", "scikit-learn", "xgboost", "lightgbm"),
    *("torch", "timm", "opencv-python-headless", "pillow"),
)

# These decide what runs and where it is kept. What they pass to a step is in its settings and its inputs.
_PLUMBING = tuple(
    f"cohortex.{name}"
    for name in (
        *("study", "store", "plugins", "hookspecs", "code_graph", "errors"),
        *("pipeline.code", "pipeline.fingerprints", "pipeline.compute", "parallel"),
    )
)
_HOOKS = {Scorer: "register_scorers", Adapter: "register_adapters"}


@dataclass(frozen=True)
class Code:
    parts: dict[str, str]
    """A digest for each package or plugin file."""
    files: dict[str, str]
    """The source of each module."""

    @property
    def digest(self) -> str:
        return digest(self.parts)

    def edited_since_import(self, loaded: Mapping[Path, Stamp]) -> list[Path]:
        """Return the files of which an earlier version is running, given the state in which some were `loaded`."""
        files = {name: Path(file) for name, file in self.files.items()}
        return [
            file
            for name, file in files.items()
            if (loaded[file] != stamp(file) if file in loaded else was_edited(name, file))
        ]


def code_of(
    roots: Iterable[object],
    *,
    uncalled: Collection[str] = (),
    unentered: Collection[str] = (),
    is_for_pages: bool = False,
    download: Collection[Path] = (),
    memory: Path | None = None,
) -> Code:
    """Return the code that some functions, classes or their instances can run, with the data files that it can read.

    Parameters
    ----------
    uncalled, unentered
        The methods, and the modules, to leave out. See `Reach`.
    is_for_pages : bool
        Include templates and docstrings, since a page can show them.
    download : collection of Path
        The places whose files are a cohort's data, even if its adapter's code names them.
    memory : Path, optional
        Where what was found is remembered for later runs.
    """
    definitions = [each for root in roots for each in _definitions(root)]
    names = [name for each in definitions for name in _names(each)]
    footprint = footprint_of(
        names, [*_PLUMBING, *unentered], list(uncalled), memory.with_suffix(".reach.json") if memory else None
    )
    reached = footprint["parts"]
    entries = {name: list(part["sources"] if is_for_pages else part["definitions"]) for name, part in reached.items()}

    files = {file: name for name, part in reached.items() for file in data_files(part["data"])}
    read = [file for file in files if is_for_pages or file.suffix not in TEMPLATE_SUFFIXES]
    read = [file for file in read if not any(map(file.is_relative_to, download))]
    for file, contents in file_digests(read, memory).items():
        entries[files[file]].append(digest([file.name, contents]))
    for each in definitions:
        if each.__module__ not in footprint["files"] and not locate(each.__module__.partition(".")[0]):
            entries.setdefault(each.__name__, []).append(digest(_typed_in(each)))
    parts = {part: digest(sorted(listed))[:20] for part, listed in sorted(entries.items())}
    return Code(parts, footprint["files"])


@cache
def library_versions() -> dict[str, str]:
    versions = {}
    for name in NUMERICAL_LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _definitions(root: object) -> list[type]:
    """Return a function, or a class with those of its bases that are the platform's or a plugin's."""
    if inspect.isfunction(root):
        return [root]  # type: ignore[list-item]
    kind = root if isinstance(root, type) else type(root)
    return [each for each in kind.__mro__ if any(base.__module__.startswith("cohortex.") for base in each.__mro__)]


def _names(definition: type) -> list[str]:
    """Name a definition, and the hook of its package that may have made or altered it."""
    module, package = definition.__module__, definition.__module__.partition(".")[0]
    hooks = [hook for base, hook in _HOOKS.items() if base in getattr(definition, "__mro__", ())]
    return [f"{module}.{definition.__qualname__.partition('.')[0]}", *(f"{package}.{hook}" for hook in hooks)]


def _typed_in(kind: type) -> list[str]:
    """Return the source of the methods of a class that has no file, as in a notebook."""

    def sources() -> Iterator[str]:
        for method in filter(inspect.isfunction, vars(kind).values()):
            with suppress(OSError):
                yield inspect.getsource(method)

    return list(sources())
