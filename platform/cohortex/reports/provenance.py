"""What a report was made from, under the names that the study file and the store use."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version

from cohortex.presentation.sections import Block, DataTable
from cohortex.store.snapshots import Manifest

_LIBRARIES = ("cohortex", "polars", "numpy", "scipy")


def snapshot_blocks(manifests: Sequence[Manifest]) -> list[Block]:
    made = [
        [entry.key, entry.fingerprint, f"{entry.created:%Y-%m-%d}", entry.version, entry.code[:12]]
        for entry in manifests
    ]
    files = [
        [entry.key.removeprefix("cohorts/"), _joint_digest(entry.inputs.values())[:16]]
        for entry in manifests
        if entry.inputs
    ]
    of_results = "The snapshots in the study's store from which this report was drawn."
    of_files = "A file's name can be a participant's id, so none is shown here. The store's manifests list them."
    return [
        DataTable("snapshots", ["Result", "Snapshot", "Made", "Release", "Code"], made, of_results, 5, "Results used"),
        DataTable("source-files", ["Read for", "Digest of its files begins"], files, of_files, 2, "Files read"),
    ]


def _joint_digest(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


def settings_blocks(settings: Mapping[str, object]) -> list[Block]:
    """Return a table with a row for each setting, given the settings by what they belong to, and the software."""
    rows = [[owner, key, value] for owner, own in settings.items() for key, value in _flattened(own, "")]
    caption = "Each setting as it is typed, with the value that was used. One that has no value is left out."
    software = "Software: " + ", ".join(f"{name} {version(name)}" for name in _LIBRARIES) + "."
    return [DataTable("settings", ["Of", "Setting", "Value"], rows, caption, labels=3, title="Settings"), software]


def _flattened(value: object, key: str) -> Iterator[tuple[str, str]]:
    """Give each plain value, or list of them, after the dotted key that leads to it."""
    is_list = isinstance(value, list | tuple)
    items = list(value) if isinstance(value, list | tuple) else [value]
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            yield from _flattened(inner, f"{key}.{inner_key}".removeprefix("."))
    elif is_list and any(isinstance(item, Mapping | list | tuple) for item in items):
        yield from _flattened(dict(enumerate(items, 1)), key)
    elif written := ", ".join(_written(item) for item in items if item is not None):
        yield key, written


def _written(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
