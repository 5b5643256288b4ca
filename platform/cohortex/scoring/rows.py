"""A harmonised cohort as scorers and evaluations see it: one row a visit."""

import datetime as dt
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import polars as pl
import polars.selectors as cs

from cohortex.dictionary import Dictionary
from cohortex.dictionary.record_kinds import IMAGES
from cohortex.scoring.sample import EXTRA_COLUMNS
from cohortex.tables.censoring import censoring_columns
from cohortex.tables.filled import filled_columns
from cohortex.visits.derived import is_of_scans, sources_of, with_derived
from cohortex.visits.view import at_the_scan, visit_view

KEYS = ("participant_id", "visit_id")
SCAN_DESCRIPTION = ("scan_id", "pipeline", "atlas", "qc")
PHOTOGRAPHS = ("image_path", "eye")


def years_ago(name: str) -> str:
    """Name the column that says how old a carried value is. It is null where the value is the visit's own."""
    return f"{name} years ago"


@dataclass(frozen=True)
class CohortRows:
    name: str
    tables: Mapping[str, pl.LazyFrame]
    dictionary: Dictionary
    folder: Path = field(default_factory=Path)
    """Where the paths of photographs start from."""
    simulated: bool = False
    source: str | None = None
    """The adapter's name, where that names one cohort, whose ids then mean the same people in any download."""
    scores: Mapping[str, pl.LazyFrame] = field(default_factory=dict)
    """Other models' scores, by the name under which each serves as a variable."""
    records_end: dt.date | None = None
    """The date up to which records of dementia and death are complete, where the study file states it."""
    behind_scores: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The variables that decide each of the `scores`."""
    filled: Mapping[str, Callable[[], Collection[str]]] = field(default_factory=dict)
    """For some tables, a quicker way to their `filled_columns`."""

    def with_table(self, name: str, rows: pl.LazyFrame) -> Self:
        """Return the cohort with one of its tables replaced."""
        filled = {table: columns for table, columns in self.filled.items() if table != name}
        return replace(self, tables={**self.tables, name: rows}, filled=filled)

    @cached_property
    def measured(self) -> frozenset[str]:
        """The variables that have a value for anyone."""
        measured = set()
        for table in (table for table in self.dictionary.tables if table in self.tables):
            columns = set(self.filled[table]() if table in self.filled else filled_columns(self.tables[table]))
            variables = [name for name, variable in self.dictionary.items() if variable.table == table]
            measured |= columns | {name for name in variables if self.dictionary.column(name) in columns}
        for name, scores in self.scores.items():
            if scores.select(pl.col("score").count()).collect().item():
                measured.add(name)
        return frozenset(measured)

    def of_scans(self, names: Collection[str]) -> list[str]:
        """Return those of the variables that are measures of an MRI scan, or are derived from one."""
        return [name for name in names if is_of_scans(name, self.dictionary)]

    def select(self, names: Collection[str], *, at_scan: bool = False, carry: Mapping[str, float] = {}) -> pl.LazyFrame:
        """Return each visit with the named variables, null where the cohort lacks them.

        A variable that can lie beyond a measuring range brings its `censoring_columns`, which formulas read.

        Parameters
        ----------
        at_scan : bool
            Take the age and site of the visit's selected scan, where it has one.
        carry : mapping
            Variables to take from the latest earlier visit, each within so many years. See `years_ago`.
        """
        wanted = list(dict.fromkeys([*KEYS, "visit_number", *names, *carry]))
        rows = visit_view(self.tables, self.dictionary, sources_of(wanted, self.dictionary), with_scan=at_scan)
        for name, scores in self.scores.items():
            if name in names:
                score = scores.select(*KEYS, pl.col("score").alias(name))
                rows = rows.join(score, on=KEYS, how="left", maintain_order="left")
        if set(PHOTOGRAPHS) & set(names):
            photographs = self.photographs().group_by(KEYS).agg(*PHOTOGRAPHS)
            rows = rows.drop(PHOTOGRAPHS, strict=False).join(photographs, on=KEYS, how="left", maintain_order="left")

        # Formulas are computed afresh, since site correction or a bundle's norms may have changed their inputs.
        rows = with_derived(rows, wanted, self.dictionary, at_scan=at_scan)
        absent = set(wanted) - set(rows.collect_schema())
        rows = rows.with_columns(pl.lit(None, EXTRA_COLUMNS.get(name, pl.Float64)).alias(name) for name in absent)
        for name, most_years in carry.items():
            rows = rows.with_columns(_carried(name, most_years))
        if at_scan:
            rows = at_the_scan(rows)
        return rows.select(*wanted, *map(years_ago, carry), censoring_columns(wanted) - cs.by_name(wanted))

    def photographs(self) -> pl.LazyFrame:
        """Return each photograph with its stored `path` and its whole `image_path`, in the order that scorers see."""
        images = self.tables[IMAGES.name]
        eye = pl.col("eye") if "eye" in images.collect_schema() else pl.lit(None, pl.String)
        # On Windows, a photograph on another drive or a network share is stored with its whole path.
        is_absolute = pl.col("path").str.contains(r"^([A-Za-z]:)?/")
        start = pl.when(is_absolute).then(pl.lit("")).otherwise(pl.lit(f"{self.folder.absolute()}/"))
        paths = images.select(*KEYS, "path", image_path=start + pl.col("path"), eye=eye)
        return paths.sort("eye", "image_path", nulls_last=True)


def _carried(name: str, most_years: float) -> list[pl.Expr]:
    """Return a variable with its gaps filled from earlier visits, and the age in years of each value so filled."""

    def latest(value: str) -> pl.Expr:
        return (
            pl.when(pl.col(name).is_not_null())
            .then(value)
            .forward_fill()
            .over("participant_id", order_by="visit_number")
        )

    years = pl.col("age") - latest("age")
    is_carried = pl.col(name).is_null() & years.is_between(0, most_years)
    return [
        pl.when(is_carried).then(latest(name)).otherwise(name).alias(name),
        pl.when(is_carried).then(years).alias(years_ago(name)),
    ]
