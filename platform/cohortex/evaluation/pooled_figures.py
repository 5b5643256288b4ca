"""A model's pooled rows as a page may show them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.analysis.evaluated import EVERYONE
from cohortex.analysis.results import StoredRow
from cohortex.disclosure.control import WITHHELD, Disclosure
from cohortex.disclosure.groups import Count
from cohortex.evaluation.pooling import HETEROGENEITY, Part, PooledTable, parts_by_figure
from cohortex.evaluation.published import PublishedEvaluation


@dataclass(frozen=True)
class PooledFigure:
    """A pooled row, with the row of each cohort in it. Whichever its table, the figure is under `value`."""

    of: PooledTable
    row: StoredRow
    parts: Sequence[Part]


def published_figures(
    of: PooledTable, stored: pl.DataFrame, evaluations: Sequence[PublishedEvaluation], disclosure: Disclosure
) -> Iterator[PooledFigure]:
    """Give each pooled row no more exactly than its cohorts' own rows are given.

    With all the others, a pooled figure would give away any one that is withheld or rounded.
    """
    figures = ["value", "lower", "upper", "p", *HETEROGENEITY]
    candidates = parts_by_figure(of, evaluations)
    exact = {
        (each.cohort, of.identity(row)): row
        for each in evaluations
        for row in _of_everyone(each, of).iter_rows(named=True)
    }
    for row in stored.rename({of.value: "value"}).iter_rows(named=True):
        identity = of.identity(row)
        parts = candidates[identity]
        # That a cohort has no figure to pool can be what is withheld, so those that are left out count too.
        if any(part.row["reason"] == WITHHELD for part in parts):
            row |= dict.fromkeys(figures) | {"reason": WITHHELD}
        else:
            parts = [part for part in parts if part.cohort in row["cohorts"].split(", ")]
            if any(part.row[of.value] != exact[part.cohort, identity][of.value] for part in parts):
                row |= {name: round(row[name], 2) for name in figures if row[name] is not None}
        row["n"] = disclosure.total(_count(exact[part.cohort, identity]) for part in parts)
        yield PooledFigure(of, row, parts)


def _of_everyone(evaluation: PublishedEvaluation, of: PooledTable) -> pl.DataFrame:
    return evaluation.stored.tables[of.table.name].filter(evaluation=evaluation.record.scope.name, subgroup=EVERYONE)


def _count(stored: StoredRow) -> Count | int:
    people: int = stored["n"]
    return people if stored["people_key"] is None else Count(people, stored["people_key"])
