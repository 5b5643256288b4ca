"""A harmonised cohort as scorers and evaluations see it: one row a visit."""

import datetime as dt
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.schema import STORED_AS
from cohortex.scoring.sample import EXTRA_COLUMNS

KEYS = ("participant_id", "visit_id")
SCAN_DESCRIPTION = ("scan_id", "pipeline", "atlas", "qc")
PHOTOGRAPHS = ("image_path", "eye")
TABLES = ("participants", "visits", "scans", "images")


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

    @cached_property
    def measured(self) -> frozenset[str]:
        """The variables that have a value for anyone."""
        counts = {name: self.tables[name].select(pl.all().count()).collect() for name in TABLES}
        having = {name: {column.name for column in table if column.item()} for name, table in counts.items()}
        renamed = {name for name, stored in STORED_AS.items() if stored in having.get(self.dictionary[name].table, ())}
        scored = {
            name for name, scores in self.scores.items() if scores.select(pl.col("score").count()).collect().item()
        }
        return frozenset().union(*having.values(), renamed, scored)

    def of_scans(self, names: Collection[str]) -> list[str]:
        return [name for name in names if name in self.dictionary and self.dictionary[name].table == "scans"]

    def select(self, names: Collection[str], *, at_scan: bool = False, carry: Mapping[str, float] = {}) -> pl.LazyFrame:
        """Return each visit with the named variables, null where the cohort lacks them.

        Parameters
        ----------
        at_scan : bool
            Take the age and site of the visit's selected scan, where it has one.
        carry : mapping
            Variables to take from the latest earlier visit, each within so many years. See `years_ago`.
        """
        rows = self.tables["visits"].join(
            self.tables["participants"], on="participant_id", how="left", maintain_order="left"
        )
        for beside in self._beside(names, at_scan):
            rows = rows.join(beside, on=KEYS, how="left", maintain_order="left")
        wanted = list(dict.fromkeys([*KEYS, "visit_number", *names, *carry]))
        dtypes = {name: variable.dtype for name, variable in self.dictionary.items()} | EXTRA_COLUMNS
        absent = {*wanted, "site"} - set(rows.collect_schema())
        rows = rows.with_columns(pl.lit(None, dtypes.get(name, pl.Float64)).alias(name) for name in absent)
        for name, most_years in carry.items():
            rows = rows.with_columns(_carried(name, most_years))
        if at_scan:
            rows = rows.with_columns(age=pl.coalesce("scan_age", "age"), site=pl.coalesce("scan_site", "site"))
        return rows.select(*wanted, *map(years_ago, carry))

    def _beside(self, names: Collection[str], at_scan: bool) -> list[pl.LazyFrame]:
        """Return the further tables that some variables need, each with a row a visit at most."""
        tables = [
            scores.select(*KEYS, pl.col("score").alias(name)) for name, scores in self.scores.items() if name in names
        ]
        if at_scan or self.of_scans(names) or "gap_days" in names:
            own = {"age": "scan_age", "date": "scan_date", "site": "scan_site"}
            tables.append(self.tables["scans"].filter("selected").rename(own))
        if set(PHOTOGRAPHS) & set(names):
            images = self.tables["images"]
            eye = pl.col("eye") if "eye" in images.collect_schema() else pl.lit(None, pl.String)
            # On Windows, a photograph on another drive or a network share is stored with its whole path.
            is_absolute = pl.col("path").str.contains(r"^([A-Za-z]:)?/")
            start = pl.when(is_absolute).then(pl.lit("")).otherwise(pl.lit(f"{self.folder.absolute()}/"))
            paths = images.select(*KEYS, image_path=start + pl.col("path"), eye=eye)
            tables.append(paths.sort("eye", "image_path", nulls_last=True).group_by(KEYS).agg(*PHOTOGRAPHS))
        return tables


def _carried(name: str, most_years: float) -> list[pl.Expr]:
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
