"""Where a variable comes from in a source table."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import polars as pl
from pydantic import ConfigDict, field_validator, model_validator

from cohortex.settings import OneOrMore, Settings
from cohortex.tables.dates import DateFormat
from cohortex.tables.expression import Expression

Scalar = bool | int | float | str


class Column(Settings):
    """One way to get a variable from a table. Give one of `column`, `expr`, `mean`, `value` and `row_number`."""

    model_config = ConfigDict(ignored_types=(cached_property,))

    column: OneOrMore[str] = ()
    """The source column. Of several names, the first that the table has is read."""
    expr: str | None = None
    """A SQL expression over source columns."""
    mean: OneOrMore[str] = ()
    """Source columns to average, leaving out the empty and the implausible ones."""
    value: Scalar | None = None
    """One value for every row."""
    row_number: bool = False
    """Number the rows from 1, as the `participant_id` of a table that has none."""
    unit: str | None = None
    """The source's unit, where it is not the variable's."""
    codes: dict[str, Scalar] = {}
    """What each code stands for. A number that is not listed becomes a finding."""
    missing: OneOrMore[Scalar] = ()
    """Codes that mean "no value" in this column."""
    valid: tuple[float, float] | None = None
    """The range of each source column, in its own unit. A number outside it becomes a finding."""
    pattern: str | None = None
    """A regular expression. Its first group, or else its whole match, is the value."""
    format: DateFormat = None
    """The format of a date, such as `%d/%m/%Y`."""

    @field_validator("codes", mode="before")
    @classmethod
    def _codes_as_text(cls, codes: Any) -> Any:
        if not isinstance(codes, Mapping):
            return codes
        flat: dict[str, Any] = {}
        for code, meaning in codes.items():
            # TOML reads the bare key 0.5 as key 5 of a table named 0.
            nested = meaning if isinstance(meaning, Mapping) else {None: meaning}
            flat |= {str(code) if tail is None else f"{code}.{tail}": value for tail, value in nested.items()}
        return flat

    @field_validator("missing")
    @classmethod
    def _one_code_each(cls, codes: tuple[Scalar, ...]) -> tuple[Scalar, ...]:
        if several := [code for code in codes if re.fullmatch(r"-?\d{1,3} *(([,; ] *-?\d+)+|- *\d+)", str(code))]:
            raise ValueError(f"'{several[0]}' is not one code. List each, as in [88, 99]")
        return codes

    @field_validator("mean")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names):
            raise ValueError("name each column once")
        return names

    @field_validator("pattern")
    @classmethod
    def _pattern_compiles(cls, pattern: str | None) -> str | None:
        try:
            pl.Series([""]).str.contains(pattern or "")
        except pl.exceptions.PolarsError:
            raise ValueError(f"'{pattern}' is not a regular expression (look-around is not supported)") from None
        return pattern

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = (self.column, self.expression, self.mean, self.value is not None, self.row_number)
        if sum(map(bool, sources)) != 1:
            raise ValueError("give exactly one of column, expr, mean, value and row_number")
        return self

    @cached_property
    def expression(self) -> Expression | None:
        return None if self.expr is None else Expression(self.expr)

    @property
    def inputs(self) -> list[tuple[str, ...]]:
        """The source columns that it needs, each with its other names."""
        if self.column:
            return [self.column]
        return [(name,) for name in (self.expression.names if self.expression else self.mean)]


def column(*names: str, **details: Any) -> Column:
    """Shorthand for `Column(column=names, ...)`."""
    return Column(column=names, **details)


ColumnSpec = str | Column | Sequence[str | Column]
"""Where a variable comes from: a column's name, a `Column`, or several to try in turn for each row."""


def as_columns(ways: ColumnSpec) -> list[Column]:
    listed = [ways] if isinstance(ways, str | Column) else ways
    return [column(way) if isinstance(way, str) else way for way in listed]
