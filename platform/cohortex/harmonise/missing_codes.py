"""A cohort's codes for "no value", in the columns that the user maps."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from cohortex.dictionary import Variable
from cohortex.tables.codes import canonical
from cohortex.tables.column import Column, Scalar, column
from cohortex.tables.table import Table

_CELL = Variable("cell", "A cell as it is written", kind="text")
_NEGATIVE = r"-\d*\.?\d+"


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
        Negative codes that stand for answers, and so do not show that a column's measurements can be negative.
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
        return way.model_copy(update={"missing": (*way.missing, *shared)})

    def _of_column(
        self, name: str, way: Column, variable: Variable, table: Table, note: Callable[[str], None]
    ) -> list[Scalar]:
        for pattern, codes in self.by_column.items():
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return [code for code in codes if not _is_meant(code, way)]

        usual = [code for code in self.usual if not _is_meant(code, way)]
        if way.codes or (way.column and not variable.is_numeric):
            return usual
        if way.column and variable.plausible:
            usual = [code for code in usual if not _lies_in(code, variable.plausible)]

        negative = _negative_numbers(table, name)
        known_codes = {canonical(code) for code in (*self.usual, *self.answers, *way.missing)}
        can_be_negative = bool(negative - known_codes)
        unexplained = negative - {canonical(code) for code in way.missing}
        seen = " and ".join(str(code) for code in usual if canonical(code) in unexplained)
        if seen and can_be_negative:
            note(
                f"{name} of {table.file} has other negative numbers, so {seen} was not taken as the cohort's code for "
                f"no value. If it is one, list it under `missing` for {variable.name}."
            )
        elif seen:
            note(
                f"In {name} of {table.file}, {seen} was taken as the cohort's code for no value. If it is a "
                f"measurement, give {variable.name} a `valid` range that includes it."
            )
        return [code for code in usual if isinstance(code, str) or not can_be_negative]


def _is_meant(code: Scalar, way: Column) -> bool:
    """Tell whether the user's mapping gives a code a meaning of its own, or a range that includes it."""
    if canonical(code) in map(canonical, way.codes):
        return True
    if way.expr and re.search(
        rf"(=|\bIN\s*\([^)]*?)\s*'?(?<![\d.-]){re.escape(str(code))}(?![\d.])", way.expr, re.IGNORECASE
    ):
        return True
    return way.valid is not None and _lies_in(code, way.valid)


def _lies_in(code: Scalar, bounds: tuple[float, float]) -> bool:
    return not isinstance(code, str) and bounds[0] <= code <= bounds[1]


def _negative_numbers(table: Table, name: str) -> set[str]:
    cells = table.records({_CELL: column(name)}).frame[_CELL.name].drop_nulls().unique()
    with_minus = map(canonical, cells.filter(cells.str.contains("^[-\u2212]")))
    return {number for number in with_minus if re.fullmatch(_NEGATIVE, number)}
