"""Find the files, other than Python's, that some modules may read."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypedDict

from cohortex.code_graph.reach import Module

TEMPLATE_SUFFIXES = (".html", ".css", ".js", ".jinja", ".j2", ".svg", ".md")
_NOT_LISTED = ("", ".", "..")


class DataSearch(TypedDict):
    """Where to look for the data files. Which files are there can change while the code stays the same."""

    packages: list[str]
    """The folders of the modules' packages."""
    texts: list[tuple[str, list[str]]]
    """Each module's folder, with the texts in its code that could name a file from there."""
    written: list[str]
    """The names of the files that the code writes to."""


def data_search(modules: Collection[Module]) -> DataSearch:
    packages = {module.file.parent for module in modules if module.package}
    of_plugins = [module for module in modules if not module.name.startswith("cohortex.")]
    return DataSearch(
        packages=[str(folder) for folder in packages if (folder / "__init__.py").exists()],
        texts=[(str(module.file.parent), _texts(module)) for module in of_plugins],
        written=[Path(text).name for module in of_plugins for text in module.outline["written"]],
    )


def data_files(search: DataSearch) -> set[Path]:
    """Return the data files of the packages, and those that the code names."""
    packaged = {file for folder in search["packages"] for file in _files_of_package(folder)}
    named = {file for folder, texts in search["texts"] for file in _named_files(folder, texts)}
    files = map(Path, packaged | named)
    return {file for file in files if file.name not in search["written"] and file.suffix != ".log"}


def _texts(module: Module) -> list[str]:
    return list({text for unit in module.reached.values() for text in unit["strings"]})


def _named_files(folder: str, texts: list[str]) -> Iterator[str]:
    # These are os.path's functions, which take a text that can be no file's name for an absent file.
    beside = list(filter(os.path.exists, (f"{folder}/{text}" for text in _possible_paths(folder, texts))))
    subfolders = filter(os.path.isdir, beside)
    within = [f"{subfolder}/{text}" for subfolder in subfolders for text in _possible_paths(subfolder, texts)]
    return filter(os.path.isfile, [*beside, *within, *filter(os.path.isabs, texts)])


def _possible_paths(folder: str, texts: list[str]) -> list[str]:
    """Drop the texts that begin with no entry of a folder, which is quicker than asking for each."""
    try:
        entries = {name.lower() for name in (*os.listdir(folder), *_NOT_LISTED)}  # noqa: PTH208
    except OSError:
        return texts
    starts = (text.replace("\\", "/").partition("/")[0] for text in texts)
    return [text for text, start in zip(texts, starts, strict=True) if not start.isascii() or start.lower() in entries]


def _files_of_package(folder: str) -> Iterator[str]:
    with os.scandir(folder) as listing:
        entries = [each for each in listing if not each.name.startswith((".", "__pycache__"))]
    for entry in entries:
        if entry.is_file() and not entry.name.endswith(".py"):
            yield entry.path
        elif entry.is_dir() and not Path(entry.path, "__init__.py").exists():
            yield from _files_of_package(entry.path)
