"""Adapters for a folder of tables that are recognised by their columns."""

import datetime as dt
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.tables.column import Ways
from cohortex.tables.inventory import TableFound
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records
from cohortex.tables.table import Table
from cohortex.wording import preview

_KEYS = ("participant_id", "visit_id", "date")
_DATES_IN_NAMES = {
    r"(?<!\d)(\d{1,2})-?([A-Za-z]{3})-?(\d{4})(?!\d)": "%d %b %Y",
    r"(?<!\d)(20\d\d)[._-]?(\d\d)[._-]?(\d\d)": "%Y %m %d",
    r"_(\d\d)_(\d\d)_(\d\d)(?!\d)": "%m %d %y",
}


@dataclass(frozen=True)
class Layout:
    """One kind of table in a cohort's download.

    Parameters
    ----------
    name : str
        What the cohort calls it. Of several files of one name only the newest is read.
    gives : str
        What it is for, as `cohortex check` says when it is missing. Empty for a table that nobody need download.
    marks : sequence
        The columns that identify it. It must have them all; each may be a list of alternatives.
    columns : mapping
        The variables that it gives where it has their columns. See `Table.records`.
    ruled_out_by : sequence of str
        Columns that show a table to be something else.
    file_pattern : str, optional
        A regular expression that the file's name must hold, for tables that columns cannot tell apart.
    finish : callable, optional
        Does what a mapping cannot. Helper variables that are not in the dictionary are dropped afterwards.
    are_visits, priority, free_text
        See `Table.records`.
    """

    name: str
    gives: str
    marks: Sequence[Ways]
    columns: Mapping[Any, Ways] = field(default_factory=dict)
    ruled_out_by: Sequence[str] = ()
    file_pattern: str = ""
    finish: Callable[[Records, Table], Records] | None = None
    are_visits: bool = False
    priority: int = 0
    free_text: str | None = None

    def fits(self, table: Table) -> bool:
        named = re.search(self.file_pattern, Path(table.file).name, re.IGNORECASE)
        return bool(named) and all(map(table.has, self.marks)) and not any(map(table.has, self.ruled_out_by))


class Download(Adapter):
    """An adapter that reads whichever of its cohort's tables a folder holds.

    A subclass gives its `keys` and its `layouts`. This class finds the files, takes the newest of each table, applies
    the user's `columns`, and reports every problem at once.
    """

    keys: ClassVar[Mapping[Any, Ways]]
    """How every table gives `participant_id`, and `visit_id` and `date` if it has them. A layout can override them."""

    @abstractmethod
    def layouts(self) -> Sequence[Layout]:
        """Return the kinds of table. A file is the first that it fits."""

    def why_skipped(self, table: Table) -> str | None:
        """Return why a file is not to be read though it may fit a layout: a dictionary, or another cohort's table."""
        return None

    def release(self, file_name: str) -> tuple[int, ...]:
        """Return what orders two downloads of a table, from the date in a file's name. Without one it is the older."""
        dates = []
        for pattern, form in _DATES_IN_NAMES.items():
            for parts in re.findall(pattern, file_name):
                try:
                    dates.append(dt.datetime.strptime(" ".join(parts), form).toordinal())
                except ValueError:
                    continue
        return tuple(sorted(dates, reverse=True))

    def read(self, reader: Reader) -> Iterator[Records]:
        problems: list[str] = []
        tables = self._newest(self._recognised(reader, problems), reader)
        read = {layout.name for layout, _ in tables}
        reader.inventory.missing |= {
            kind.name: kind.gives for kind in self.layouts() if kind.gives and kind.name not in read
        }
        if not tables and not problems:
            unread = [f"{file} ({why})" for file, why in reader.inventory.unrecognised.items()]
            raise SourceError(f"{reader.name(self.path)} holds no {self.name} table. Not read: {preview(unread, 3)}.")

        for name, ways in self.columns.items():
            if ways and tables and not any(table.has(ways) for _, table in tables):
                closest = max((table.lacking(ways) for _, table in tables), key=len)
                problems.append(f"No table has the column {closest} for {name}. Correct the cohort's columns table.")
        for layout, table in tables:
            try:
                yield self._records(layout, table, reader)
            except SourceError as error:
                problems.append(str(error))
        if problems:
            raise SourceError("\n".join(problems))

    def _recognised(self, reader: Reader, problems: list[str]) -> list[tuple[Layout, Table]]:
        key = self.columns.get("participant_id", ()), self.keys["participant_id"]
        own = [ways for name, ways in self.columns.items() if name not in _KEYS and any(way.inputs for way in ways)]
        layouts, recognised = self.layouts(), []
        for path in self.files():
            try:
                table = reader.find(path, *key)
            except SourceError as error:
                problems.append(str(error))
                continue
            why = self.why_skipped(table) if table else "it has no id column"
            layout = next((kind for kind in layouts if kind.fits(table)), None) if table and not why else None
            if table and not why and not layout and any(map(table.has, own)):
                layout = Layout(_undated(path.name), "", ())
            if table and layout:
                recognised.append((layout, table))
            else:
                reader.inventory.unrecognised[reader.name(path)] = why or _nearest_layout(table, layouts)
        return recognised

    def _newest(self, tables: list[tuple[Layout, Table]], reader: Reader) -> list[tuple[Layout, Table]]:
        def release(table: Table) -> tuple[int, ...]:
            return self.release(Path(table.file).name)

        kept = []
        for layout, table in tables:
            newest = max((other for kind, other in tables if kind.name == layout.name), key=release)
            if release(table) < release(newest):
                reader.note(
                    f"Of two downloads of {layout.name}, {newest.file} was read and the older {table.file} was not."
                )
            else:
                kept.append((layout, table))
        return kept

    def _records(self, layout: Layout, table: Table, reader: Reader) -> Records:
        chosen = table.available(self.columns)
        withheld = [name for name in self.columns if name not in chosen and name not in _KEYS]
        built_in = table.available({**self.keys, **layout.columns})
        lacking = {
            name: table.lacking(ways)
            for name, ways in layout.columns.items()
            if ways and isinstance(name, str) and name not in built_in and name not in self.columns
        }
        reader.inventory.found.append(TableFound(table=layout.name, file=table.file, lacking=lacking))

        records = table.records(
            built_in | chosen, are_visits=layout.are_visits, priority=layout.priority, free_text=layout.free_text
        )
        if layout.finish:
            # The user's own mappings have the last word over whatever the adapter derives.
            copies = {f"{name} as mapped": name for name in chosen if name not in _KEYS}
            records = layout.finish(
                records.with_columns(**{copy: pl.col(name) for copy, name in copies.items()}), table
            )
            records = records.with_columns(**{name: pl.col(copy) for copy, name in copies.items()})
        helpers = [name for name in records.frame.columns if name not in (*reader.dictionary, "file", "row")]
        return records.drop(*helpers, *withheld)


def _undated(file_name: str) -> str:
    return re.sub("|".join(_DATES_IN_NAMES), "", file_name.partition(".")[0]).strip("_- ")


def _nearest_layout(table: Table | None, layouts: Sequence[Layout]) -> str:
    """Say which known table a file comes closest to, in case a column has been renamed."""
    if table is None:
        return "it is not a table"

    def share(layout: Layout) -> float:
        sought = [*layout.marks, *layout.columns.values()]
        named = re.sub(r"\W", "", layout.name).lower() in table.file.lower()
        return sum(map(table.has, sought)) / max(len(sought), 1) + named

    closest = max(layouts, key=share)
    absent = [table.lacking(mark) for mark in closest.marks if not table.has(mark)]
    if share(closest) >= 0.5 and absent:
        return f"it looks like {closest.name} but has no column {', '.join(absent)}"
    return "it is none of the tables that the adapter reads"
