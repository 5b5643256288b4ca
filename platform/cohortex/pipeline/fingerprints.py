"""Digests of files, tables and settings, by which unchanged work is recognised."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cohortex.errors import SourceError
from cohortex.store.files import described_state, digest, file_digest, has_settled
from cohortex.store.memory import recall, remember

_ALL_FILES = "(all files)"


def differing(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """Return the names that two mappings do not both have with the same value."""
    shared = before.keys() & after.keys()
    return sorted(name for name in {*before, *after} if name not in shared or before[name] != after[name])


def recorded_inputs(inputs: dict[str, str], tables_read: Iterable[str]) -> dict[str, str]:
    """Return the digests that a manifest keeps: each table's, and one for all files together if there are others.

    Files such as scans are not named, because their names can be participants' ids.
    """
    tables = {name: inputs[name] for name in tables_read if name in inputs}
    return tables | ({_ALL_FILES: digest(inputs)} if len(tables) < len(inputs) else {})


def are_recorded_inputs(inputs: dict[str, str], recorded: dict[str, str]) -> bool:
    """Tell whether these are the very files that a manifest's `inputs` describe."""
    return recorded_inputs(inputs, recorded) == recorded


def changed_inputs(inputs: dict[str, str], recorded: dict[str, str]) -> int | None:
    """Return how many files differ from those that a manifest describes, or None if that cannot be told."""
    if _ALL_FILES not in recorded:
        return len(differing(recorded, inputs))
    named = sum(inputs.get(name) != value for name, value in recorded.items() if name != _ALL_FILES)
    return named or (0 if recorded[_ALL_FILES] == digest(inputs) else None)


def file_digests(paths: Iterable[Path], memory: Path | None) -> dict[Path, str]:
    """Return each file's SHA-256. The file `memory` remembers them for as long as the files are untouched."""
    remembered = recall(memory) or {}
    digests, settled = {}, {}
    for path in paths:
        try:
            state = described_state(path.stat())
            # Digested, because the name of a scan's folder or of a photograph can be a participant's id.
            key = hashlib.sha256(f"{state} {path}".encode(errors="replace")).hexdigest()[:32]
            digests[path] = remembered.get(key) or file_digest(path)
        except (PermissionError, FileNotFoundError) as error:
            named = path.name if path.suffix in (".csv", ".tsv", ".xlsx") else f"A {path.suffix} file"
            raise SourceError(f"{named} of this cohort cannot be opened: {error.strerror}.") from None
        if has_settled(state):
            settled[key] = digests[path]
    if not settled.keys() <= remembered.keys():
        remember(memory, settled)
    return digests


def table_digest(batches: Iterable[pl.DataFrame]) -> str:
    """Digest a table's column names and values, in order, however it is cut into batches."""
    streams: dict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
    for batch in batches:
        # Bytes and JSON are the same in every release of Polars, which its row hashes are not. JSON is far slower.
        numbers = [column for column in batch if column.dtype == pl.Float64 and not column.is_empty()]
        for column in numbers:
            streams[f"column {column.name}"].update(np.ascontiguousarray(column.to_numpy(), "<f8").data)
        streams["the others"].update(batch.drop(column.name for column in numbers).write_ndjson().encode())
    return digest({name: stream.hexdigest() for name, stream in streams.items()})
