"""The lines of a drafted mapping, and the columns that they are drawn from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import polars as pl

from cohortex.tables.codes import is_absent
from cohortex.tables.column import Column
from cohortex.tables.labels import Annotation

ENOUGH = 0.9
"""The share of a column's values that must fit a variable. The rest become findings."""
KEYS = ("participant_id", "visit_id", "date", "follow_up_years", "scan_id")
"""The variables that say whose row it is, and of which occasion."""


@dataclass(frozen=True)
class Cells:
    """One source column as it is written, with what its file says of it."""

    text: pl.Series
    annotation: Annotation
    as_numbers: Callable[[pl.Series], pl.Series]

    @property
    def name(self) -> str:
        return self.text.name

    @cached_property
    def filled(self) -> pl.Series:
        """The cells without their spaces, and with null for each way of writing that there is no value."""
        return self.text.str.strip_chars().set(is_absent(self.text, ()), None)


@dataclass(frozen=True)
class Line:
    """A way to get a variable. With a `doubt`, which completes the sentence "Check ...", it is only a comment."""

    variable: str
    way: Column
    doubt: str = ""
    note: str = ""
    """What was concluded from the values, and is not plain from the header."""
    values: pl.Series = field(default_factory=pl.Series, repr=False, compare=False)
    """What the line gives for each row. They serve to compare lines, and are never written."""

    @property
    def columns(self) -> list[str]:
        return [names[0] for names in self.way.inputs]

    def doubted(self, doubt: str) -> Self:
        """Return the line with a doubt, unless it has one already."""
        return replace(self, doubt=self.doubt or doubt)


@dataclass(frozen=True)
class DraftedColumns:
    """A draft of the setting `columns`."""

    lines: list[Line]
    withheld: list[str] = field(default_factory=list)
    """The doubtful variables that an adapter would read unasked, because a column bears their name."""
    remarks: list[str] = field(default_factory=list)

    @property
    def sure(self) -> dict[str, Line]:
        return {line.variable: line for line in self.lines if not line.doubt}


def share(marked: pl.Series) -> float:
    """Return the share of true values among those that are not null."""
    return float(marked.sum()) / max(marked.count(), 1)
