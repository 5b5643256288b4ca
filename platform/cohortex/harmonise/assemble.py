"""Send each variable of the records to its table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.schema import STORED_AS, table_schema
from cohortex.dictionary.variable import TableName
from cohortex.harmonise import derived, imaging
from cohortex.harmonise.clocks import FOLLOW_UP, TIMES
from cohortex.harmonise.derived import DAYS_A_YEAR
from cohortex.harmonise.events import matched_events
from cohortex.harmonise.frames import COMMON, OWN_DATE, any_of, is_record_of, stacked, variables_of, with_nulls
from cohortex.harmonise.matching import PERSON, VISIT, gap_days, of_their_visits
from cohortex.harmonise.merge import merge
from cohortex.harmonise.visit_order import numbered_visits
from cohortex.tables.findings import findings, gathered
from cohortex.tables.records import Records


def assemble(
    parts: Sequence[Records], dictionary: Dictionary, window_days: int, note: Callable[[str], None]
) -> dict[str, pl.DataFrame]:
    """Return the harmonised tables of one cohort, `findings` among them. `note` is told what the user should know."""
    return _Assembly(dictionary, [part.findings for part in parts], note).tables(parts, window_days)


@dataclass
class _Assembly:
    dictionary: Dictionary
    found: list[pl.DataFrame]
    note: Callable[[str], None]

    def tables(self, parts: Sequence[Records], window_days: int) -> dict[str, pl.DataFrame]:
        participants = self._participants(parts)
        events = matched_events(parts, self.dictionary, window_days)
        self.found.append(events.findings)
        frames, visits = events.frames, events.visits

        scans = imaging.with_scan_ids(with_nulls(self._rows("scans", frames, "site"), "scan_id", "site"))
        scans = imaging.with_gap(self._merged(scans, (*VISIT, "scan_id")), visits)
        pet = with_nulls(self._rows("pet", frames, "amyloid_positive"), "tracer")
        pet = imaging.with_gap(self._merged(pet, (*VISIT, *TIMES, "tracer")), visits)
        images = with_nulls(self._rows("images", frames), "path")
        images = imaging.with_gap(self._merged(images, (*VISIT, "path")), visits)

        visits = _with_sites(self._visits(frames, visits, participants, scans, pet), events.person_rows)
        visits = numbered_visits(visits, pl.concat(frame.select(VISIT) for frame in frames), self.note)
        scans = imaging.with_selection(imaging.with_atlas(scans))
        pet = pet.rename({"amyloid_positive": "positive"}, strict=False)
        tables: dict[TableName, pl.DataFrame] = {
            "participants": participants.sort(PERSON),
            "visits": visits,
            "scans": imaging.placed(scans, visits, "scan_id"),
            "pet": imaging.placed(pet, visits, "tracer"),
            "images": imaging.placed(images, visits, "path"),
        }
        found = gathered(self.found).sort("file", "row", "variable", "reason", PERSON, "value", nulls_last=True)
        return {name: self._in_order(name, table) for name, table in tables.items()} | {"findings": found}

    def _merged(self, rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
        merged, found = merge(rows, keys)
        self.found.append(found)
        return merged

    def _participants(self, parts: Sequence[Records]) -> pl.DataFrame:
        rows = []
        for part in parts:
            names = variables_of("participants", part.frame, self.dictionary)
            own = derived.with_apoe(part.frame.select(PERSON, "file", "row", *names))
            rows.append(own.with_columns(priority=pl.lit(part.priority, pl.Int64), distance=pl.lit(0, pl.Int64)))
        # A part that says nothing about its people adds only those whom no other part names.
        telling = stacked([frame for frame in rows if not set(frame.columns) <= set(COMMON)])
        silent = stacked([frame for frame in rows if set(frame.columns) <= set(COMMON)])
        newcomers = silent.join(telling, on=PERSON, how="anti").unique(PERSON)
        return self._merged(stacked([telling, newcomers]).drop("visit_id", *TIMES), [PERSON])

    def _rows(self, table: TableName, frames: list[pl.DataFrame], *shared: str) -> pl.DataFrame:
        """Return the rows of a table of scans or photographs, before those about the same one are merged."""
        rows = []
        for frame in frames:
            names = variables_of(table, frame, self.dictionary)
            kept = frame.filter(is_record_of(table, frame)).select(
                *COMMON, *names, *(name for name in shared if name in frame.columns)
            )
            if (own_date := OWN_DATE.get(table)) in names:
                kept = kept.with_columns(date=pl.coalesce(own_date, "date")).drop(str(own_date))
            if kept.height:
                rows.append(kept.rename(STORED_AS, strict=False))
        return stacked(rows)

    def _visits(
        self,
        frames: list[pl.DataFrame],
        visits: pl.DataFrame,
        participants: pl.DataFrame,
        scans: pl.DataFrame,
        pet: pl.DataFrame,
    ) -> pl.DataFrame:
        rows = stacked([self._visit_values(frame, visits) for frame in frames])
        values = self._merged(rows, VISIT).drop(*TIMES, "priority")
        visits = with_nulls(visits.join(values, on=VISIT, how="left"), "age", dtype=pl.Float64())

        if "age" in scans.columns:
            age_on_the_day = pl.col("age") - pl.col("gap_days").fill_null(0) / DAYS_A_YEAR
            visits = _fill_from(visits, imaging.at_nearest(scans, "age", age_on_the_day))
        if "amyloid_positive" in pet.columns:
            visits = _fill_from(visits, imaging.at_nearest(pet, "amyloid_positive", pl.col("amyloid_positive")))

        visits = derived.with_visit_measures(visits.join(participants.drop("priority"), on=PERSON))
        return self._plausible(visits)

    def _visit_values(self, frame: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
        if "amyloid_positive" in frame.columns:
            # A PET result reaches the visit from the PET table, once that table's own duplicates are settled.
            frame = frame.with_columns(pl.when(~is_record_of("pet", frame)).then("amyloid_positive"))
        names = variables_of("visits", frame, self.dictionary)
        of_visit = of_their_visits(frame, visits)
        rows = frame.select(*COMMON, "is_visit", *names, gap_days=gap_days(of_visit))
        if "follow_up_years" in names:
            # A form or scan speaks for its visit's time, and not for its own.
            visit_time = pl.when(FOLLOW_UP.time.is_not_null()).then(of_visit[FOLLOW_UP.column])
            rows = rows.with_columns(follow_up_years=pl.coalesce(visit_time, "follow_up_years"))
        gap = pl.when(~pl.col("is_visit")).then("gap_days").fill_null(0)
        if "age" in names:
            rows = rows.with_columns(pl.col("age") - gap / DAYS_A_YEAR)
        # The date is kept for the rows that are visits, so that two dates for one visit become a finding.
        rows = rows.with_columns(distance=gap.abs(), date=pl.when("is_visit").then("date"))
        return rows.filter(any_of(["date", *names])).drop("gap_days", "is_visit", FOLLOW_UP.column)

    def _plausible(self, visits: pl.DataFrame) -> pl.DataFrame:
        """Check what was derived as strictly as what was read."""
        for name in variables_of("visits", visits, self.dictionary):
            variable = self.dictionary[name]
            if (wrong := variable.implausible(visits[name])).any():
                detail = f"derived from other values; expected {variable.allowed}"
                self.found.append(
                    findings(visits.filter(wrong), "out of range", variable=name, value=name, detail=detail)
                )
                visits = visits.with_columns(pl.when(~wrong).then(name))
        return visits

    def _in_order(self, table: TableName, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(name for name in table_schema(table, self.dictionary) if name in frame.columns)


def _fill_from(visits: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    name = values.columns[-1]
    joined = visits.join(values.rename({name: "lent"}), on=VISIT, how="left")
    return derived.filled(joined, name, pl.col("lent")).drop("lent")


def _with_sites(visits: pl.DataFrame, of_people: pl.DataFrame) -> pl.DataFrame:
    """Give the visits that name no site the one that the person's own row names."""
    if "site" not in of_people.columns:
        return visits
    sites = of_people.select(PERSON, lent="site").drop_nulls().unique().filter(pl.col(PERSON).is_unique())
    return derived.filled(visits.join(sites, on=PERSON, how="left"), "site", pl.col("lent")).drop("lent")
