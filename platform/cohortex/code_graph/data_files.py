"""Find the files, other than Python's, that a module may read."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from cohortex.code_graph.reach import Module

TEMPLATE_SUFFIXES = (".html", ".css", ".js", ".jinja", ".j2", ".svg", ".md")


def data_files(modules: Collection[Module]) -> set[Path]:
    """Return the data files of some modules' packages, and those that their code names from the module's folder."""
    packages = {module.file.parent for module in modules if module.package}
    packaged = {file for folder in packages if (folder / "__init__.py").exists() for file in _files_of_package(folder)}
    named = {file for module in modules if not module.name.startswith("cohortex.") for file in _named_files(module)}
    written = {Path(text).name for module in modules for text in module.outline["written"]}
    return {file for file in packaged | named if file.name not in written and file.suffix != ".log"}


def _named_files(module: Module) -> Iterator[Path]:
    texts = {text for unit in module.reached.values() for text in unit["strings"]}
    # These are os.path's functions, which take a text that can be no file's name for an absent file.
    folder = str(module.file.parent)
    subfolders = filter(os.path.isdir, (f"{folder}/{text}" for text in texts))
    names = [f"{parent}/{text}" for parent in (folder, *subfolders) for text in texts]
    yield from map(Path, filter(os.path.isfile, [*names, *filter(os.path.isabs, texts)]))


def _files_of_package(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "__pycache__")) or path.suffix == ".py":
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _files_of_package(path)
