"""A harmonised cohort as scorers and evaluations see it: one row a visit."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.schema import STORED_AS
from cohortex.scoring.sample import EXTRA_COLUMNS

KEYS = ("participant_id", "visit_id")
SCAN_DESCRIPTION = ("scan_id", "pipeline", "atlas", "qc")


@dataclass(frozen=True)
class CohortRows:
    name: str
    participants: pl.LazyFrame
    visits: pl.LazyFrame
    scans: pl.LazyFrame
    dictionary: Dictionary
    simulated: bool = False

    @cached_property
    def measured(self) -> frozenset[str]:
        """The variables that have a value for anyone."""
        counts = [table.select(pl.all().count()).collect() for table in (self.participants, self.visits, self.scans)]
        names = {column.name for table in counts for column in table if column.item()}
        return frozenset(
            names | {name for name, stored in STORED_AS.items() if name.startswith("scan") and stored in names}
        )

    def uses_scans(self, names: Iterable[str]) -> bool:
        return any(name in self.dictionary and self.dictionary[name].table == "scans" for name in names)

    def select(self, names: Collection[str], *, at_scan: bool = False) -> pl.LazyFrame:
        """Return each visit with the named variables, null where the cohort lacks them.

        With `at_scan`, the age and site are those of the visit's selected scan where it has one.
        """
        rows = self.visits.join(self.participants, on="participant_id", how="left", maintain_order="left")
        if at_scan or self.uses_scans(names) or "gap_days" in names:
            scans = self.scans.filter("selected").rename({"age": "scan_age", "date": "scan_date", "site": "scan_site"})
            rows = rows.join(scans, on=KEYS, how="left", maintain_order="left")
        wanted = dict.fromkeys([*KEYS, "visit_number", *names])
        dtypes = {name: variable.dtype for name, variable in self.dictionary.items()} | EXTRA_COLUMNS
        present = rows.collect_schema()
        rows = rows.with_columns(
            pl.lit(None, dtypes[name]).alias(name) for name in {*wanted, "site"} if name not in present
        )
        if at_scan:
            rows = rows.with_columns(age=pl.coalesce("scan_age", "age"), site=pl.coalesce("scan_site", "site"))
        return rows.select(list(wanted))

    def carried(self, visits: pl.DataFrame, name: str, most_years: float) -> pl.DataFrame:
        """Return for each row a variable from the latest earlier visit with it, and how many `years` ago that was."""
        earlier = self.select(["age", name]).drop_nulls(name).collect().select("participant_id", name, then="age")
        pairs = visits.select("participant_id", "age").with_row_index().join(earlier, on="participant_id")
        within = pairs.with_columns(years=pl.col("age") - pl.col("then")).filter(
            pl.col("years").is_between(0, most_years)
        )
        latest = within.sort("years", name).unique("index", keep="first").select("index", name, "years")
        return (
            visits.select(index=pl.int_range(pl.len(), dtype=pl.UInt32))
            .join(latest, on="index", how="left", maintain_order="left")
            .drop("index")
        )
