"""Describe groups of people, as in a paper's Table 1: rows for an analysis to give, and the table made of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from cohortex.analysis.evaluated import Evaluated
from cohortex.analysis.results import Results, StoredRow
from cohortex.analysis.rows import COUNTS, Headcount, Record, ResultTable, Row
from cohortex.dictionary import Variable
from cohortex.disclosure.control import WITHHELD, Shown
from cohortex.presentation.formatting import DASH, FEWEST_PEOPLE, fixed, spelt
from cohortex.presentation.sections import DataTable

CHARACTERISTICS = ResultTable(
    "characteristics",
    labels=dict.fromkeys(("part", "variable", "label"), pl.String()),
    figures=dict.fromkeys(("mean", "sd"), pl.Float64()),
)
"""A row for each group and line of a Table 1. Its `n` counts those in a category, or those who have a number."""

USUAL_CHARACTERISTICS = (
    *("age", "sex", "education_years", "apoe4_carrier", "diagnosis", "scd"),
    *("mmse", "moca", "cdr_sum", "amyloid_positive", "bmi", "systolic_mmhg"),
)
"""The variables of a Table 1, unless others are named."""

# The mean and SD of a number that takes so few values say how many people have each.
_MOST_VALUES_SOLVED = 3


def describe(people: Evaluated, variables: Mapping[str, Variable], part: str) -> Iterator[Row]:
    """Give the rows for one column of a Table 1. The analysis must list `CHARACTERISTICS` under its `tables`.

    Parameters
    ----------
    people : Evaluated
    variables : mapping
        The columns to describe, each with what it is. One that none of the people has is left out.
    part : str
        The name by which `description_table` finds this group.
    """
    yield Headcount("people", people, part=part)
    for name, variable in variables.items():
        known = people.having(name)
        if not len(known):
            continue
        yield Headcount("known", known, part=part, level=name)
        yield Headcount("missing", people.where(pl.col(name).is_not_null(), level=False), part=part, level=name)
        line = {"part": part, "variable": name}
        if variable.is_numeric:
            yield _mean(known, name, line | {"label": variable.label})
            continue
        for level, label in _levels(variable).items():
            yield Record(CHARACTERISTICS, line | {"label": label}, people=people.where(name, level))


def _mean(people: Evaluated, name: str, line: Mapping[str, str]) -> Record:
    numbers = people[name]
    if len(numbers) < FEWEST_PEOPLE:
        return Record(CHARACTERISTICS, {**line, "reason": f"fewer than {FEWEST_PEOPLE} people"}, people=people)
    distinct, counts = numbers.unique().to_list(), []
    if len(distinct) <= _MOST_VALUES_SOLVED:
        counts = [pl.when(pl.col(name).is_in(distinct)).then(name)]
    figures = {"mean": numbers.mean(), "sd": numbers.std()}
    return Record(CHARACTERISTICS, {**line, **figures}, people=people, counts=counts)


def _levels(variable: Variable) -> dict[object, str]:
    """Return the levels that get a line, with their labels. Of two, the first says it all."""
    if variable.kind == "boolean":
        return {True: variable.meaning}
    levels = variable.categories[:1] if len(variable.categories) == 2 else variable.categories
    return {level: f"{variable.meaning}: {spelt(str(level))}" for level in levels}


def description_table(name: str, columns: Mapping[str, tuple[Results, str]]) -> DataTable:
    """Return a Table 1, given each column's title with its results and the `part` that `describe` was given.

    A column or a category that holds nobody is left out.
    """
    chosen = {
        title: TableOneColumn.of(part, results.rows(COUNTS.name), results.rows(CHARACTERISTICS.name))
        for title, (results, part) in columns.items()
    }
    return table_one(name, chosen)


@dataclass(frozen=True)
class TableOneColumn:
    """The rows that `describe` gave for one group, after disclosure control."""

    counts: Mapping[tuple[str, str], Shown]
    """By their name and their variable."""
    lines: Mapping[tuple[str, str], StoredRow]
    """By their variable and their label."""

    @classmethod
    def of(cls, part: str, counts: Sequence[StoredRow], lines: Sequence[StoredRow]) -> Self:
        return cls(
            {(row["name"], row["level"]): row["n"] for row in counts if row["part"] == part},
            {(row["variable"], row["label"]): row for row in lines if row["part"] == part},
        )

    @property
    def people(self) -> Shown | None:
        return self.counts.get(("people", ""))

    def has_anyone_in(self, line: tuple[str, str]) -> bool:
        return line in self.lines and self.lines[line]["n"].people != 0

    def cell(self, line: tuple[str, str]) -> str:
        if line not in self.lines:
            return DASH
        row = self.lines[line]
        known, missing = (self.counts[name, row["variable"]] for name in ("known", "missing"))
        if known.people is None:
            return DASH
        if row["mean"] is not None:
            text = f"{fixed(row['mean'], 1)} ({fixed(row['sd'], 1)})"
        elif row["reason"]:
            text = WITHHELD if row["reason"] == WITHHELD else DASH
        else:
            text = row["n"].with_percent_of(known)
        return text if missing.people == 0 else f"{text} [{missing}]"


def table_one(name: str, columns: Mapping[str, TableOneColumn]) -> DataTable:
    """Lay out a Table 1, given its columns by their titles."""
    filled = {title: column for title, column in columns.items() if column.people and column.people.people != 0}
    lines = dict.fromkeys(line for column in filled.values() for line in column.lines)
    rows = [
        [label, *(column.cell((variable, label)) for column in filled.values())]
        for variable, label in lines
        if any(column.has_anyone_in((variable, label)) for column in filled.values())
    ]
    return DataTable(
        name,
        ["", *filled],
        [["People", *(str(column.people) for column in filled.values())], *rows],
        "Mean (SD), or count (percentage of those with a value). In square brackets, how many have no value.",
    )
