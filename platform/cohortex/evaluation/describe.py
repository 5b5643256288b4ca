"""Describe groups of people, as in a paper's Table 1."""

from collections.abc import Mapping, Sequence

import polars as pl
from pydantic import BaseModel

from cohortex.dictionary import Variable
from cohortex.formatting import SMALLEST_COUNT, is_small, spelt

CHARACTERISTICS = (
    *("age", "sex", "education_years", "apoe4_carrier", "diagnosis", "scd"),
    *("mmse", "moca", "cdr_sum", "amyloid_positive", "bmi", "systolic_mmhg"),
)


class Cell(BaseModel):
    known: int
    mean: float | None = None
    sd: float | None = None
    count: int | None = None
    is_rounded: bool = False
    """Whether to hide the exact count, from which a masked one could be had by subtraction."""


class Row(BaseModel):
    label: str
    cells: list[Cell]


class Description(BaseModel):
    groups: dict[str, int]
    rows: list[Row]


def describe(groups: Mapping[str, pl.DataFrame], variables: Sequence[Variable]) -> Description:
    """Return the mean and SD of each number, and the count of each category, in each group that has anyone."""
    filled = {name: people for name, people in groups.items() if people.height}
    rows = []
    for variable in variables:
        columns = [people[variable.name] for people in filled.values()]
        if not any(column.count() for column in columns):
            continue
        if variable.is_numeric:
            rows.append(Row(label=variable.label, cells=[_measured(column) for column in columns]))
            continue
        levels: Sequence[object] = [True] if variable.kind == "boolean" else variable.categories
        for level in levels[:1] if len(levels) == 2 else levels:
            cells = [_counted(column, level) for column in columns]
            if len(levels) <= 2 or any(cell.count for cell in cells):
                label = variable.meaning if level is True else f"{variable.meaning}: {spelt(str(level))}"
                rows.append(Row(label=label, cells=cells))
    return Description(groups={name: people.height for name, people in filled.items()}, rows=rows)


def _counted(values: pl.Series, level: object) -> Cell:
    counts = values.drop_nulls().value_counts(name="people")["people"]
    return Cell(
        known=values.count(),
        count=int((values == level).sum()),
        is_rounded=len(counts) > 2 and any(map(is_small, counts)),
    )


def _measured(values: pl.Series) -> Cell:
    if values.count() < SMALLEST_COUNT:
        return Cell(known=values.count())
    return Cell(known=values.count(), mean=values.mean(), sd=values.std())
