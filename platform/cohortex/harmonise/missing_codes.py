"""A cohort's codes for "no value", in the columns that the user maps."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from cohortex.dictionary import Variable
from cohortex.tables.codes import canonical, is_number
from cohortex.tables.column import Column, Scalar, column
from cohortex.tables.table import Table

_CELL = Variable("cell", "A cell as it is written", kind="text")


@dataclass(frozen=True)
class MissingCodes:
    """How a cohort writes "no value", so that a study file need not repeat it for each column that it maps.

    Parameters
    ----------
    usual : tuple
        The codes of most columns. A negative one is a value in a column that has other negative numbers.
    by_column : mapping
        The codes of the columns that differ, under a regular expression for their names. An empty tuple says that
        every number in such a column is a value.
    answers : tuple
        Negative codes that stand for answers. In a column of numbers they become findings unless the user maps them.
    """

    usual: tuple[Scalar, ...] = ()
    by_column: Mapping[str, tuple[Scalar, ...]] = field(default_factory=dict)
    answers: tuple[int, ...] = ()

    def added_to(self, way: Column, variable: Variable, table: Table, note: Callable[[str], None]) -> Column:
        """Return one of the user's mappings with the codes that all of its source columns share."""
        sources = [next(filter(table.has, names)) for names in way.inputs if table.has(names)]
        if not sources or variable.kind == "identifier":
            return way
        first, *others = (self._of_column(name, way, variable, table, note) for name in sources)
        shared = [code for code in first if all(code in codes for codes in others)]
        completed = way.model_copy(update={"missing": (*way.missing, *shared)})
        if self._has_unmapped_answers(sources[0], completed, variable, table):
            return completed.model_copy(update={"valid": (0, math.inf)})
        return completed

    def _of_column(
        self, name: str, way: Column, variable: Variable, table: Table, note: Callable[[str], None]
    ) -> list[Scalar]:
        """Return the codes of one source column, and say how a code was read where its values had to decide."""
        particular = self._codes_listed_for(name)
        codes = [
            code for code in (self.usual if particular is None else particular) if not _is_mapped_as_a_value(code, way)
        ]
        if particular is not None or way.codes or (way.column and not variable.is_numeric):
            return codes
        if way.column and variable.plausible:
            codes = [code for code in codes if not _lies_in(code, variable.plausible)]

        negative = _negative_numbers(table, name) - _canonical_codes(way.missing)
        seen = " and ".join(str(code) for code in codes if canonical(code) in negative)
        if negative <= _canonical_codes([*self.usual, *self.answers]):
            if seen:
                note(
                    f"In {name} of {table.file}, {seen} was taken as the cohort's code for no value. If it is a "
                    f"measurement, give the mapping of {variable.name} a `valid` range that includes it."
                )
            return codes
        if seen:
            note(
                f"{name} of {table.file} has other negative numbers, so {seen} was not taken as the cohort's code for "
                f"no value. If it is one, list it under `missing` for {variable.name}."
            )
        return [code for code in codes if isinstance(code, str)]

    def _codes_listed_for(self, name: str) -> tuple[Scalar, ...] | None:
        """Return a column's own codes, or None if `by_column` does not name it."""
        matching = (codes for pattern, codes in self.by_column.items() if re.fullmatch(pattern, name, re.IGNORECASE))
        return next(matching, None)

    def _has_unmapped_answers(self, name: str, way: Column, variable: Variable, table: Table) -> bool:
        """Tell whether a column that is read as plain numbers has no negative ones but the codes of answers."""
        is_plain = way.column and variable.is_numeric and not (way.codes or way.valid or variable.plausible)
        if not (self.answers and is_plain) or self._codes_listed_for(name) is not None:
            return False
        negative = _negative_numbers(table, name) - _canonical_codes(way.missing)
        return bool(negative) and negative <= _canonical_codes(self.answers)


def _canonical_codes(codes: Iterable[Scalar]) -> set[str]:
    return set(map(canonical, codes))


def _is_mapped_as_a_value(code: Scalar, way: Column) -> bool:
    """Tell whether the user's mapping gives a code a meaning of its own, or a range that includes it."""
    if canonical(code) in _canonical_codes(way.codes):
        return True
    tested_for = rf"(=|\bIN\s*\([^)]*?)\s*'?(?<![\d.-]){re.escape(str(code))}(?![\d.])"
    if way.expr and re.search(tested_for, way.expr, re.IGNORECASE):
        return True
    return way.valid is not None and _lies_in(code, way.valid)


def _lies_in(code: Scalar, bounds: tuple[float, float]) -> bool:
    return not isinstance(code, str) and bounds[0] <= code <= bounds[1]


def _negative_numbers(table: Table, name: str) -> set[str]:
    cells = table.records({_CELL: column(name)}).frame[_CELL.name].drop_nulls().unique()
    with_minus = map(canonical, cells.filter(cells.str.contains("^[-\u2212]")))
    return {number for number in with_minus if is_number(number)}
