"""Mask the counts that a scorer's section works out by itself.

These functions see only the numbers that they are given. What they show can therefore give away a small count together
with another table. The rows of an `Analysis` are audited against the whole study, and are the safer way.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import polars as pl

from cohortex.dictionary import Variable
from cohortex.disclosure.control import SMALLEST_COUNT, Disclosure, Shown
from cohortex.disclosure.groups import Tally
from cohortex.evaluation.description import Description
from cohortex.presentation.sections import DataTable

_smallest = ContextVar("smallest_count", default=SMALLEST_COUNT)


@contextmanager
def masking(smallest_count: int) -> Iterator[None]:
    """Have these functions follow a study's `smallest_count` while its report is drawn."""
    token = _smallest.set(smallest_count)
    try:
        yield
    finally:
        _smallest.reset(token)


def masked(count: int) -> str:
    """Write a count, or `<5` in place of one under the study's `smallest_count`."""
    return str(_shown(count))


def count_and_share(count: int, people: int) -> str:
    """Write a count with its percentage of some people, unless it or the rest of them would be a small count."""
    part, rest = _shown(count), _shown(people - count)
    if part.is_exact and not rest.is_exact:
        return f"all but {rest}"
    return part.with_percent_of(_shown(people))


def describe_groups(name: str, groups: Mapping[str, pl.DataFrame], variables: Sequence[Variable]) -> DataTable:
    """Return a Table 1 of some groups of people. No small count follows from that table alone."""
    names = [variable.name for variable in variables]
    parts = [rows.with_columns(_part=pl.lit(part)).select("_part", *names) for part, rows in groups.items()]
    people = pl.concat(parts, how="vertical_relaxed")
    ids = pl.int_range(people.height, eager=True).cast(pl.String)
    tally = Tally(name)
    description = Description.of(people, ids, people["_part"], list(groups), variables, tally)
    return description.table(name, Disclosure.audited([tally], _smallest.get()))


def _shown(count: int) -> Shown:
    disclosure = Disclosure(_smallest.get())
    return disclosure.count(count) if count < disclosure.smallest else Shown(f"{count:,}", count, is_exact=True)
