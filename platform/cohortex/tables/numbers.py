"""Numbers as people and spreadsheets write them."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import polars as pl

from cohortex.dictionary import Variable
from cohortex.errors import SourceError

# Three digits after a single mark: 1,234 is either a little over one or over a thousand.
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_POINT = r"^[+-]?(\d*\.\d+|[1-9]\d{0,2}(,\d{3})+(\.\d+)?)([eE][+-]?\d+)?$"
_WITH_COMMA = r"^[+-]?(\d*,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?)([eE][+-]?\d+)?$"
_DIGITS_IN_FOUR_BYTES = 6
SAS_ZERO = r"5[.,](4|397\d*)[eE]-0?79"
"""What pandas makes of a zero in a SAS transport file."""


class NumberReader:
    """Reads the numeric columns of one file, which share a decimal mark."""

    def __init__(
        self, file: str, decimal: str | None, numeric_cells: Callable[[], Iterable[pl.Series]], separator: str | None
    ) -> None:
        self._separator = separator
        self._file = file
        self._stated = decimal
        self._numeric_cells = numeric_cells

    def read(self, text: pl.Series) -> pl.Series:
        """Return the numbers, with null for each cell that is not one."""
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count():
            unread = (numbers.is_null() & text.is_not_null()).arg_true()
            if text.gather(unread).str.contains(r"\d").any():
                numbers = self._read_punctuated(text) if self._has_grouping_points else numbers
                numbers.scatter(unread, self._read_punctuated(text.gather(unread)))
        elif self._stated != "." and self._has_grouping_points and (self._stated or _has_only_grouped_points(text)):
            numbers = self._read_punctuated(text)
        numbers = _as_first_written(numbers, text)
        return numbers.fill_nan(None) if _may_have_nan(numbers) else numbers

    @cached_property
    def _has_grouping_points(self) -> bool:
        """Whether 1.234 is over a thousand. Most files settle this without a look at every number."""
        return self._separator is not None and (self._stated == "," or self._has_comma) and self._marks == {","}

    @cached_property
    def _has_comma(self) -> bool:
        return any("," in cells.str.join().item() for cells in self._numeric_cells())

    @cached_property
    def _marks(self) -> set[str]:
        """The file's decimal marks. `decimal = ","` is the whole cohort's, and some of its files may have none."""
        if self._stated == "," and self._separator != ";" and not self._has_comma and self._unmistakable_marks():
            return {"."}
        return {self._stated} if self._stated else self._unmistakable_marks()

    def _unmistakable_marks(self) -> set[str]:
        marks: set[str] = set()
        for cells in self._numeric_cells():
            text = _tidy(cells.filter(cells.str.contains_any([".", ","])))
            telling = text.filter(~text.str.contains(_EITHER_WAY))
            marks |= {
                mark for mark, form in ((".", _WITH_POINT), (",", _WITH_COMMA)) if telling.str.contains(form).any()
            }
        return marks

    def _read_punctuated(self, cells: pl.Series) -> pl.Series:
        text = _tidy(cells).alias("text")
        open_commas = text.str.contains(_EITHER_WAY) & text.str.contains(",", literal=True)
        if open_commas.any() and not self._marks:
            raise SourceError(
                f"In {self._file}, a comma could be a decimal mark or separate thousands (as in 1,234). "
                'Set decimal = "," or decimal = "." for this cohort.'
            )
        cell = pl.col("text")
        as_point = cell.str.replace_all(",", "", literal=True)
        as_comma = cell.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        undecided = as_comma if self._marks == {","} else as_point if self._marks == {"."} else cell
        chosen = (
            pl.when(cell.str.contains(_EITHER_WAY))
            .then(undecided)
            .when(cell.str.contains(_WITH_POINT))
            .then(as_point)
            .when(cell.str.contains(_WITH_COMMA))
            .then(as_comma)
            .otherwise(cell)
        )
        return text.to_frame().select(chosen.cast(pl.Float64, strict=False)).to_series()


def _as_first_written(numbers: pl.Series, text: pl.Series) -> pl.Series:
    """Undo what storage did to numbers: 1.31 in four bytes is 1.309999942779541, on the wrong side of a cut-off."""
    longest = text.str.len_bytes().max()
    if not isinstance(longest, int) or longest < len("5.4e-79"):
        return numbers
    if (is_zero := numbers.is_between(5.39e-79, 5.41e-79)).any():
        numbers = numbers.set(is_zero.fill_null(False), 0.0)
    if longest < 12:
        return numbers
    typed = numbers.round_sig_figs(_DIGITS_IN_FOUR_BYTES)
    was_typed = typed.cast(pl.Float32).cast(pl.Float64).is_close(numbers, rel_tol=1e-13)
    return typed.zip_with(was_typed.fill_null(False), numbers)


def _has_only_grouped_points(text: pl.Series) -> bool:
    sample = text.drop_nulls().head(50)
    pointed = sample.filter(sample.str.contains(".", literal=True))
    return not pointed.is_empty() and bool(pointed.str.contains(_EITHER_WAY).all())


def is_within_range(values: pl.Series, variable: Variable) -> bool:
    """Tell from the extremes alone that no value is implausible. False means that each has to be looked at."""
    if variable.kind != "number" or variable.categories or not variable.plausible or values.dtype != pl.Float64:
        return False
    least, greatest = variable.plausible
    extremes: list[Any] = [values.min(), values.max()]
    return not _may_have_nan(values) and all(extreme is None or least <= extreme <= greatest for extreme in extremes)


def _may_have_nan(numbers: pl.Series) -> bool:
    return math.isnan(numbers.sum())


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.normalize("NFKC").str.strip_chars().str.replace("\u2212", "-", literal=True)
    grouped = text.str.contains(r"^[+-]?\d{1,3}([ '\u2019]\d{3})+([.,]\d+)?$")
    return text.str.replace_all(r"[ '\u2019]", "").zip_with(grouped.fill_null(False), text)
