"""Tell the tables of a download by their columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cohortex.tables.column import ColumnSpec, as_columns
from cohortex.tables.records import Records
from cohortex.tables.table import Table


@dataclass(frozen=True)
class Layout:
    """One kind of table in a cohort's download.

    Parameters
    ----------
    name : str
        What the cohort calls it. Of several downloads of one table only the newest is read.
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
    marks: Sequence[ColumnSpec]
    columns: Mapping[Any, ColumnSpec] = field(default_factory=dict)
    ruled_out_by: Sequence[str] = ()
    file_pattern: str = ""
    finish: Callable[[Records, Table], Records] | None = None
    are_visits: bool = False
    priority: int = 0
    free_text: str | None = None

    def fits(self, table: Table) -> bool:
        """Tell whether a table is of this kind.

        A mark that matches only once its punctuation is dropped, as DXBL does DX_bl, may be another table's column.
        The table must then have half of the layout's columns too.
        """
        if not re.search(self.file_pattern, Path(table.file).name, re.IGNORECASE):
            return False
        if not all(map(table.has, self.marks)) or any(map(table.has, self.ruled_out_by)):
            return False
        if all(has_word_for_word(table, mark) for mark in self.marks):
            return True
        return 2 * len(table.available(self.columns)) >= len(self.columns)

    def variables_in(self, table: Table) -> set[str]:
        """Return the harmonised variables that a table of this kind has the columns for."""
        return {name for name in table.available(self.columns) if isinstance(name, str)}


def has_word_for_word(table: Table, ways: ColumnSpec) -> bool:
    """Tell whether a table has the columns with their names' words kept apart: DX.bl serves for DX_bl, and DXBL not."""
    present = set(map(_words, table.columns))
    return any(all(not present.isdisjoint(map(_words, names)) for names in way.inputs) for way in as_columns(ways))


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name.casefold()))


def nearest_layout(table: Table, layouts: Sequence[Layout]) -> str:
    """Say which known table a file comes closest to, in case a column has been renamed."""

    def share(layout: Layout) -> float:
        sought = [*layout.marks, *layout.columns.values()]
        named = re.sub(r"\W", "", layout.name).lower() in table.file.lower()
        return sum(map(table.has, sought)) / max(len(sought), 1) + named

    closest = max(layouts, key=share)
    absent = [table.lacking(mark) for mark in closest.marks if not table.has(mark)]
    if share(closest) >= 0.5 and absent:
        return f"it looks like {closest.name} but has no column {', '.join(absent)}"
    return "it is none of the tables that the adapter reads"
