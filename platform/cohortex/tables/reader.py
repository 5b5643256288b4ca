"""An adapter's way to its files."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

from cohortex.dictionary import BUILT_IN, Dictionary
from cohortex.errors import SourceError
from cohortex.settings import relative_name
from cohortex.tables import binary
from cohortex.tables.column import ColumnSpec, as_columns
from cohortex.tables.dates import DateOrders, DateReader
from cohortex.tables.delimited import SEPARATORS, Delimited
from cohortex.tables.files import format_suffix
from cohortex.tables.identifiers import read_ids
from cohortex.tables.inventory import Inventory
from cohortex.tables.labels import annotation_file, read_bids_sidecar
from cohortex.tables.limits import LimitError
from cohortex.tables.names import Header
from cohortex.tables.source import IsHeader, NoHeaderError, Source, TextOptions
from cohortex.tables.statistics_files import STATISTICS_SUFFIXES, open_statistics_file
from cohortex.tables.table import ENCODING_ADVICE, Table
from cohortex.wording import nearest


@dataclass
class Reader:
    """Opens a cohort's tables, and collects what the adapter has to tell the user."""

    folder: Path = field(default_factory=Path)
    dictionary: Dictionary = field(default_factory=lambda: BUILT_IN)
    options: TextOptions = field(default_factory=TextOptions)
    customary_date_format: str | None = None
    mapped: Mapping[str, ColumnSpec] = field(default_factory=dict)
    """The cohort's `columns`, by which the header of a table without ids is known."""
    notes: list[str] = field(default_factory=list)
    inventory: Inventory = field(default_factory=Inventory)
    opened: list[Table] = field(default_factory=list)
    _date_orders: DateOrders = field(default_factory=DateOrders)

    def name(self, path: Path) -> str:
        """Name a file as findings and messages do."""
        return relative_name(path, self.folder)

    def note(self, message: str) -> None:
        """Tell the user something about the download. Notes reach logs and reports, so they name no participant."""
        if message not in self.notes:
            self.notes.append(message)

    def open(self, path: Path, key: ColumnSpec, *, sheet: str | None = None) -> Table:
        """Open a table whose header is the first row that holds the `key` column, under any of its names."""
        if any(way.row_number for way in as_columns(key)):
            mapped = [way for ways in self.mapped.values() for way in as_columns(ways) if way.inputs]
            key = [*mapped, *self.dictionary]
        try:
            return self._open(path, _holding(key), SEPARATORS, sheet)
        except NoHeaderError as error:
            wanted = next((names[0] for way in as_columns(key) for names in way.inputs), "")
            raise SourceError(self._no_key(path, wanted, list(error.likeliest))) from None

    def ids(self, path: Path) -> list[str]:
        """Read a list with an id a line."""
        return read_ids(path, self.options.encoding)

    def find(self, path: Path, *keys: ColumnSpec) -> Table | None:
        """Open a table if its header holds any of the `keys`, and return None otherwise."""
        return self.recognise(path, _holding(*keys))

    def sheets(self, path: Path) -> list[str]:
        """Return the names of a workbook's sheets. Any other file has none."""
        with self._reading(path):
            return binary.open_workbook(path).sheet_names if format_suffix(path) in binary.WORKBOOK_SUFFIXES else []

    def recognise(
        self, path: Path, is_header: IsHeader, *, separators: str = SEPARATORS, sheet: str | None = None
    ) -> Table | None:
        """Open a table if a row near its top passes `is_header`, and return None otherwise."""
        try:
            return self._open(path, is_header, separators, sheet)
        except NoHeaderError:
            return None

    def _open(self, path: Path, is_header: IsHeader, separators: str, sheet: str | None) -> Table:
        suffix = format_suffix(path)
        source: Source
        with self._reading(path):
            if suffix in binary.WORKBOOK_SUFFIXES:
                source = binary.Workbook(path, is_header, sheet or self.options.sheet)
            elif suffix in binary.PARQUET_SUFFIXES:
                source = binary.open_parquet(path, is_header)
            elif suffix in STATISTICS_SUFFIXES:
                source = open_statistics_file(path, suffix, is_header, self.options.encoding)
            else:
                source = Delimited(path, is_header, self.options.encoding, separators)
                if sidecar := annotation_file(path):
                    source.annotations = read_bids_sidecar(sidecar)
        reading = partial(self._reading, path)
        dates = DateReader(self.options.date_format, self.customary_date_format, self._date_orders)
        self.opened.append(Table(self.name(path), source, self.dictionary, self.options, dates, self.note, reading))
        return self.opened[-1]

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except LimitError as error:
            raise SourceError(f"{self.name(path)} {error}.") from None
        except csv.Error as error:
            raise SourceError(f"In {self.name(path)}, {error}. Correct it, or save the table again.") from None
        except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
            raise SourceError(f"{self.name(path)} cannot be opened: {error.strerror}.") from None
        except UnicodeError:
            raise SourceError(
                f"{self.name(path)} is not {self.options.encoding or 'UTF-8'} text. {ENCODING_ADVICE}"
            ) from None
        except _damage() as error:
            raise SourceError(
                f"{self.name(path)} is damaged, or is not the {''.join(path.suffixes[-2:])} file that its name says. "
                "Download or save it again."
            ) from error

    def _no_key(self, path: Path, wanted: str, likeliest: list[str]) -> str:
        file = self.name(path)
        if not likeliest:
            return f"{file} is empty."
        if any(mark in name for name in likeliest for mark in "\ufffd\0"):
            return f"{file} has no column '{wanted}', and is not UTF-8 text. {ENCODING_ADVICE}"
        if len(likeliest) == 1 and wanted in Header(re.split(f"[{SEPARATORS}]", likeliest[0])):
            return (
                f"{file} has each whole row in one cell. Use the original text file, or split it with Text to Columns."
            )
        # The likeliest row may be someone's data, so only cells that resemble the wanted name are shown.
        near = nearest(wanted, likeliest) or [name for name in likeliest if name.strip().lower().endswith("id")][:3]
        hint = f" (nearest: {', '.join(near)})" if near else ""
        no_ids = "" if near or wanted != "participant_id" else ", or set participant_id = { row_number = true }"
        return f"{file} has no column '{wanted}'{hint}. Name the right one in the cohort's columns table{no_ids}."


def _holding(*keys: ColumnSpec) -> IsHeader:
    ways = [way for key in keys for way in as_columns(key)]
    return lambda header: any(all(any(name in header for name in names) for names in way.inputs) for way in ways)


def _damage() -> tuple[type[Exception], ...]:
    import fastexcel
    import pyreadstat

    libraries = (fastexcel.FastExcelError, pyreadstat.ReadstatError, pyreadstat.PyreadstatError)
    return (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError, *libraries)
