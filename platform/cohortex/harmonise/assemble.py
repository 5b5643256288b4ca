"""Send each variable of the records to its table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.dictionary import Dictionary, RecordKind
from cohortex.dictionary.record_kinds import SCANS
from cohortex.dictionary.schema import table_schema
from cohortex.harmonise import derived, record_tables
from cohortex.harmonise.clocks import FOLLOW_UP, TIMES
from cohortex.harmonise.events import matched_events
from cohortex.harmonise.frames import COMMON, any_of, is_record_of, stacked, variables_of, with_nulls
from cohortex.harmonise.matching import PERSON, VISIT, gap_days, of_their_visits
from cohortex.harmonise.merge import merge
from cohortex.harmonise.visit_order import numbered_visits
from cohortex.tables.findings import findings, gathered
from cohortex.tables.records import Records
from cohortex.visits.years import DAYS_A_YEAR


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

        records = {kind: self._records(kind, frames, visits) for kind in self.dictionary.kinds.values()}
        visits = _with_sites(self._visits(frames, visits, participants, records), events.person_rows)
        visits = numbered_visits(visits, pl.concat(frame.select(VISIT) for frame in frames), self.note)
        visits = self._plausible(derived.with_bmi(visits))

        tables = {"participants": participants.sort(PERSON), "visits": visits}
        for kind, rows in records.items():
            tables[kind.name] = record_tables.finished(kind, rows, visits, self.dictionary)
        tables[SCANS.name] = derived.with_atlas(tables[SCANS.name])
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

    def _records(self, kind: RecordKind, frames: list[pl.DataFrame], visits: pl.DataFrame) -> pl.DataFrame:
        """Return one row for each record of a kind, with its gap from its visit."""
        rows = record_tables.rows_of(kind, frames, self.dictionary)
        records = self._merged(rows, record_tables.merge_key(kind))
        return records.with_columns(gap_days=gap_days(of_their_visits(records, visits)))

    def _visits(
        self,
        frames: list[pl.DataFrame],
        visits: pl.DataFrame,
        participants: pl.DataFrame,
        records: dict[RecordKind, pl.DataFrame],
    ) -> pl.DataFrame:
        """Give each visit its own values, then those that its records lend it, then those that follow from both."""
        rows = stacked([self._visit_values(frame, visits) for frame in frames])
        values = self._merged(rows, VISIT).drop(*TIMES, "priority")
        visits = with_nulls(visits.join(values, on=VISIT, how="left"), "age", dtype=pl.Float64())

        for kind, of_kind in records.items():
            visits = record_tables.with_lent_values(visits, kind, of_kind)

        visits = derived.with_visit_measures(visits.join(participants.drop("priority"), on=PERSON))
        return self._plausible(visits)

    def _visit_values(self, frame: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
        """Return what a frame's rows say about their visits, with each row's `distance` from its visit in days."""
        for kind in self.dictionary.kinds.values():
            # What a record lends reaches the visit from the record's table, once its duplicates are settled there.
            for name in (name for name in kind.lends if name in frame.columns):
                frame = frame.with_columns(pl.when(~is_record_of(kind, frame, self.dictionary)).then(name))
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
            wrong = variable.implausible(visits[name])
            if wrong.any():
                detail = f"derived from other values; expected {variable.allowed}"
                self.found.append(
                    findings(visits.filter(wrong), "out of range", variable=name, value=name, detail=detail)
                )
                visits = visits.with_columns(pl.when(~wrong).then(name))
        return visits

    def _in_order(self, table: str, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(name for name in table_schema(table, self.dictionary) if name in frame.columns)


def _with_sites(visits: pl.DataFrame, of_people: pl.DataFrame) -> pl.DataFrame:
    """Give the visits that name no site the one that the person's own row names."""
    if "site" not in of_people.columns:
        return visits
    sites = of_people.select(PERSON, lent="site").drop_nulls().unique().filter(pl.col(PERSON).is_unique())
    return derived.filled(visits.join(sites, on=PERSON, how="left"), "site", pl.col("lent")).drop("lent")
