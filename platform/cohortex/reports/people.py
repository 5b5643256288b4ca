"""A table of what some groups of people were like."""

from collections.abc import Mapping, Sequence

import polars as pl

from cohortex.dictionary import Variable
from cohortex.evaluation.describe import Cell, Description, describe
from cohortex.formatting import DASH, SMALLEST_COUNT, count_and_share, fixed, in_words, masked, total
from cohortex.sections import DataTable


def description_table(name: str, description: Description) -> DataTable:
    sizes = list(description.groups.values())
    return DataTable(
        name,
        ["", *map(in_words, description.groups)],
        [["People", *map(masked, sizes)], *([row.label, *map(_cell, row.cells, sizes)] for row in description.rows)],
        "Mean (SD), or count (percentage of those with a value). In square brackets, how many have no value.",
    )


def describe_groups(name: str, groups: Mapping[str, pl.DataFrame], variables: Sequence[Variable]) -> DataTable:
    """Return a Table 1 of some groups of people, with small counts masked."""
    return description_table(name, describe(groups, variables))


def _cell(cell: Cell, people: int) -> str:
    if cell.known < SMALLEST_COUNT:
        return DASH
    if cell.is_rounded and cell.count:
        text = total(cell.count, [1])
    elif cell.mean is None or cell.sd is None:
        text = count_and_share(cell.count or 0, cell.known)
    else:
        text = f"{fixed(cell.mean, 1)} ({fixed(cell.sd, 1)})"
    return text + (f" [{masked(people - cell.known)}]" if cell.known < people else "")
