"""Suggest variables for the columns that a study leaves unread."""

from collections.abc import Collection
from contextlib import suppress

from cohortex.drafting.mapping import draft_columns
from cohortex.errors import SourceError
from cohortex.tables.hints import Hint, Hints
from cohortex.tables.names import Header
from cohortex.tables.reader import Reader
from cohortex.tables.table import Table


def unread_columns(table: Table, reader: Reader, wanted: Collection[str]) -> dict[str, Hint | None]:
    """Give each unread column the `wanted` variable that a draft would map it to, or else that its name points to."""
    by_name, header = Hints(reader.dictionary[name] for name in wanted), Header(table.columns)
    unread = {name: by_name.for_column(name, header) for name in table.columns if name and name not in table.used}
    # A fault in a column that the study does not read is no fault of the study.
    with suppress(SourceError):
        for line in draft_columns([table], reader).sure.values():
            if line.variable in wanted:
                unread |= {name: Hint(line.variable, unit=line.way.unit) for name in line.columns if name in unread}
    return unread
