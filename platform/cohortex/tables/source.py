"""What every file format gives the reader."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import polars as pl
from pydantic import field_validator

from cohortex.settings import Settings
from cohortex.tables.dates import DateFormat
from cohortex.tables.names import Header

if TYPE_CHECKING:
    from cohortex.tables.labels import Annotation

HEADER_SEARCH_ROWS = 100
INVISIBLE = "[\x00\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
"""Characters that come along with pasted text and cannot be seen. They are removed from every cell."""

IsHeader = Callable[[Header], bool]


class TextOptions(Settings):
    """What a file cannot say about itself."""

    encoding: str | None = None
    """Of text files that are neither UTF-8 nor marked with a byte order mark: `cp1252`, `gb18030`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    date_format: DateFormat = None
    """Such as `%d/%m/%Y`, where dates fit two formats; or `excel` or `sas` for a count of days."""
    sheet: str | None = None
    """The worksheet, where a workbook has several that fit."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"'{encoding}' is not an encoding. Try cp1252, gb18030 or utf-16-le.") from None
        return encoding


def encoding_of(start: bytes, stated: str | None) -> str:
    """A file's byte order mark outranks the cohort's setting, which is there for its other files."""
    marked = json.detect_encoding(start)
    return stated or marked if marked == "utf-8" else marked


class NoHeaderError(Exception):
    """No row near the top passes for the header. Carries the likeliest row, from which to suggest names."""

    def __init__(self, likeliest: Sequence[str]) -> None:
        self.likeliest = likeliest


class Source(ABC):
    """A file whose header has been found."""

    header: Header
    separator: str | None = None
    """None where numbers are stored as numbers, so that a point in one is a decimal point."""
    annotations: Mapping[str, "Annotation"] = {}
    """What the file says of its own values, by the names of their columns."""

    @abstractmethod
    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        """Return the columns at `positions` as text, each named by its position.

        Beside them stand `row`, the number that a spreadsheet would show, and `surplus`, the number of fields that
        the row has beyond the header's (negative where it has fewer). Surplus fields are taken to be part of
        the column at `free_text`, if one is given.
        """

    def blocks(self, positions: Sequence[int], blanks: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Give `cells` some rows at a time. A cell that is one of `blanks` may come as null."""
        yield self.cells(positions)


def numbered(cells: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """Add `row` and `surplus` to cells that came from a regular grid."""
    return cells.with_columns(row=pl.int_range(first_row, first_row + cells.height), surplus=pl.lit(0, pl.Int64))
