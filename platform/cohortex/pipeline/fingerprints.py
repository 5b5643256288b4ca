"""Digests of files, code and settings, by which unchanged work is recognised."""

import hashlib
import json
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from cohortex.errors import SourceError
from cohortex.store.files import file_digest, replace_text

_ALL_FILES = "(all files)"
_WORTH_REMEMBERING_BYTES = 1 << 22
# A file written this recently could change again without its timestamps showing it.
_SETTLED_NS = 3 * 10**9


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def recorded_inputs(inputs: dict[str, str], tables_read: Iterable[str]) -> dict[str, str]:
    """Return the digests that a manifest keeps: each table's, and one for all files together if there are others.

    Files such as scans are not named, because their names can be participants' ids.
    """
    tables = {name: inputs[name] for name in tables_read if name in inputs}
    return tables | ({_ALL_FILES: digest(inputs)} if len(tables) < len(inputs) else {})


def are_recorded_inputs(inputs: dict[str, str], recorded: dict[str, str]) -> bool:
    """Tell whether these are the very files that a manifest's `inputs` describe."""
    return recorded_inputs(inputs, recorded) == recorded


def file_digests(paths: Iterable[Path], memory: Path) -> dict[Path, str]:
    """Return each file's SHA-256. Those of large files are remembered for as long as the files are untouched."""
    digests = {}
    for path in paths:
        try:
            status = path.stat()
            if status.st_size < _WORTH_REMEMBERING_BYTES or time.time_ns() - status.st_ctime_ns < _SETTLED_NS:
                digests[path] = file_digest(path)
                continue
            note = memory / digest([str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns])
            if note.exists():
                digests[path] = note.read_text()
                continue
            digests[path] = file_digest(path)
            # The note only saves time, so a full or read-only disk does without it.
            with suppress(OSError):
                replace_text(note, digests[path])
        except (PermissionError, FileNotFoundError) as error:
            # The name of a scan's folder or of a photograph can be a participant's id.
            named = path.name if path.suffix in (".csv", ".tsv", ".xlsx") else f"A {path.suffix} file"
            raise SourceError(f"{named} of this cohort cannot be opened: {error.strerror}.") from None
    return digests


def code_digest(*objects: object) -> str:
    """Digest the platform's source, and that of the packages that define some classes, or some objects' classes."""
    packages = {"cohortex"} | {
        kind.__module__.partition(".")[0]
        for item in objects
        for kind in (item if isinstance(item, type) else type(item)).__mro__
        if any(base.__module__.startswith("cohortex.") for base in kind.__mro__)
    }
    return digest(sorted(_package_digest(package) for package in packages))


@cache
def _package_digest(package: str) -> str:
    """Cached, because a process goes on running the code that it imported."""
    module = sys.modules[package]
    source = Path(getattr(module, "__file__", None) or package)
    roots = [Path(folder) for folder in getattr(module, "__path__", [])]
    files = {
        path.relative_to(root).as_posix(): path
        for root in roots
        for path in root.rglob("*")
        if not any(part.startswith((".", "__pycache__")) for part in path.relative_to(root).parts)
    } or {source.name: source}
    return digest({name: file_digest(path) for name, path in files.items() if path.is_file()})
