"""Open all the tables that one setting names, as files of the same people or visits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cohortex.errors import SourceError
from cohortex.tables.column import Column, ColumnSpec, as_columns
from cohortex.tables.files import TABLE_SUFFIXES, find_tables, format_suffix
from cohortex.tables.reader import Reader
from cohortex.tables.table import Table

_BIDS_NAME = re.compile(r"(?P<participant_id>sub-[A-Za-z0-9]+)(?:_(?P<visit_id>ses-[A-Za-z0-9]+))?[_.]")
_BIDS_LABEL = re.compile(r"\bsub-[A-Za-z0-9]+")


@dataclass(frozen=True)
class StackedTable:
    """An open table, and the mapping of the `participant_id` and `visit_id` that its file's name gives."""

    table: Table
    named_keys: dict[str, ColumnSpec]

    def with_named_keys(self, mapping: Mapping[str, ColumnSpec]) -> dict[str, ColumnSpec]:
        """Complete a mapping with the keys that no column gives."""
        lacking = {name: ways for name, ways in self.named_keys.items() if not self.table.has(mapping.get(name, ()))}
        return {**mapping, **lacking}


def open_stack(
    places: Sequence[Path], key: ColumnSpec, reader: Reader, *, sheet: str | None = None, is_joined: bool = False
) -> list[StackedTable]:
    """Open every table that some files, folders or patterns name.

    Parameters
    ----------
    key : str, Column or a sequence of them
        The mapping of `participant_id`. A file that lacks it takes the person from a BIDS name, such as
        `sub-01_sessions.tsv`.
    sheet : str, optional
        The worksheet, where it is not the cohort's.
    is_joined : bool, default=False
        Whether further files are matched with these by `participant_id`.

    Raises
    ------
    SourceError
        If people are known by their row number, and there are several files.
    """
    paths = find_tables(places)
    if any(way.row_number for way in as_columns(key)) and (is_joined or len(paths) > 1):
        raise SourceError(
            "participant_id is a row number, and the cohort has several files, so different people would get the "
            "same id. Put the rows in one file, or map participant_id to a column."
        )
    for place in places:
        if _tables_in_subfolders(place) - set(paths):
            name = reader.name(place)
            reader.note(f"The path {name} leaves out the tables in its subfolders. The pattern {name}/*/* names those.")
    return [_open(path, key, reader, sheet) for path in paths]


def _tables_in_subfolders(place: Path) -> set[Path]:
    return {path for path in place.glob("[!._]*/[!.]*") if format_suffix(path) in TABLE_SUFFIXES}


def _open(path: Path, key: ColumnSpec, reader: Reader, sheet: str | None) -> StackedTable:
    bids = _BIDS_NAME.match(path.name)
    if bids is None:
        return StackedTable(reader.open(path, key, sheet=sheet), {})
    named: dict[str, ColumnSpec] = {name: Column(value=label) for name, label in bids.groupdict().items() if label}
    table = reader.find(path, key) or reader.open(path, named["participant_id"], sheet=sheet)
    # Notes and reports name the file, and must not name the person.
    table.file = _BIDS_LABEL.sub("sub-*", table.file)
    return StackedTable(table, named)
