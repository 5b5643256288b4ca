"""Send each variable of the records to its table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.dictionary.schema import STORED_AS, table_schema
from cohortex.dictionary.variable import TableName
from cohortex.harmonise import derived, imaging
from cohortex.harmonise.clocks import FOLLOW_UP, TIMES, tells_visits_by_follow_up
from cohortex.harmonise.derived import DAYS_A_YEAR
from cohortex.harmonise.matching import PERSON, VISIT, gap_days, in_one_spelling, match_visits, of_their_visits
from cohortex.harmonise.merge import merge
from cohortex.harmonise.person_rows import DESCRIBES_PERSON, person_rows
from cohortex.harmonise.visit_order import numbered_visits
from cohortex.tables.findings import findings, gathered
from cohortex.tables.records import Records

# A row is a scan or a photograph if it has one of these. Constants such as `pipeline` do not make it one.
_EVIDENCE: dict[TableName, tuple[str, ...]] = {
    "scans": (*BRAIN_FEATURES, "etiv", "scan_id", "qc"),
    "pet": ("tracer", "suvr", "centiloid", "pet_date"),
    "images": ("image_path",),
}
_OWN_DATE = {"scans": "scan_date", "pet": "pet_date"}
_COMMON = pl.Schema(
    {PERSON: pl.String, "visit_id": pl.String, "date": pl.Date, "file": pl.String, "row": pl.Int64}
    | {"priority": pl.Int64, "distance": pl.Int64, FOLLOW_UP.column: pl.Float64}
)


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
        is_timed = tells_visits_by_follow_up([part.frame for part in parts])
        frames, of_people = self._without_person_rows([self._events(part, is_timed) for part in parts])
        frames, visits = self._matched(frames, window_days)

        scans = imaging.with_scan_ids(_with_nulls(self._rows("scans", frames, "site"), "scan_id", "site"))
        scans = imaging.with_gap(self._merged(scans, (*VISIT, "scan_id")), visits)
        pet = _with_nulls(self._rows("pet", frames, "amyloid_positive"), "tracer")
        pet = imaging.with_gap(self._merged(pet, (*VISIT, *TIMES, "tracer")), visits)
        images = _with_nulls(self._rows("images", frames), "path")
        images = imaging.with_gap(self._merged(images, (*VISIT, "path")), visits)

        visits = _with_sites(self._visits(frames, visits, participants, scans, pet), of_people)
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

    def _names(self, table: TableName, frame: pl.DataFrame) -> list[str]:
        return [
            name
            for name in frame.columns
            if name in self.dictionary and self.dictionary[name].table == table and name not in _COMMON
        ]

    def _merged(self, rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
        merged, found = merge(rows, keys)
        self.found.append(found)
        return merged

    def _participants(self, parts: Sequence[Records]) -> pl.DataFrame:
        rows = [
            derived.with_apoe(part.frame.select(PERSON, "file", "row", *self._names("participants", part.frame)))
            .with_columns(priority=pl.lit(part.priority, pl.Int64), distance=pl.lit(0, pl.Int64))
            for part in parts
        ]  # fmt: skip
        # A part that says nothing about its people adds only those whom no other part names.
        telling = _stacked([frame for frame in rows if not set(frame.columns) <= set(_COMMON)])
        silent = _stacked([frame for frame in rows if set(frame.columns) <= set(_COMMON)])
        newcomers = silent.join(telling, on=PERSON, how="anti").unique(PERSON)
        return self._merged(_stacked([telling, newcomers]).drop("visit_id", *TIMES), [PERSON])

    def _events(self, part: Records, is_timed: bool) -> pl.DataFrame:
        """Return the rows that may belong to a visit. The person's own variables give way to one flag."""
        of_person = self._names("participants", part.frame)
        frame = part.frame.with_columns(_any_of(of_person).alias(DESCRIBES_PERSON)).drop(of_person)
        if is_timed and "follow_up_years" in frame.columns:
            frame = frame.with_columns(pl.col("follow_up_years").alias(FOLLOW_UP.column))
        has_key = any(name in frame.columns for name in ("visit_id", *TIMES))
        if not part.are_visits:
            frame = frame.filter(_any_of([name for name in frame.columns if name not in (*_COMMON, DESCRIBES_PERSON)]))
        frame = _stacked([frame]).with_columns(priority=pl.lit(part.priority, pl.Int64), distance=pl.lit(0, pl.Int64))
        frame = _with_nulls(frame, "scan_id")
        if part.are_visits and not has_key and "age" in frame.columns:
            # With no other key, scans made at different ages are different visits.
            frame = frame.with_columns(visit_id=pl.when(pl.col("age").n_unique().over(PERSON) > 1).then("scan_id"))
        return frame.with_columns(
            is_visit=pl.lit(part.are_visits and has_key),
            date=pl.coalesce("date", *(name for name in _OWN_DATE.values() if name in frame.columns)),
        )

    def _without_person_rows(self, frames: list[pl.DataFrame]) -> tuple[list[pl.DataFrame], pl.DataFrame]:
        """Return the frames without the rows that only describe a person, and those rows."""
        marks = person_rows(frames, [self._is_measured(frame) for frame in frames])
        marked = list(zip(frames, marks, strict=True))
        of_people = _stacked([frame.select(PERSON, "^site$").filter(mark) for frame, mark in marked])
        return [frame.filter(~mark) for frame, mark in marked], of_people

    def _is_measured(self, frame: pl.DataFrame) -> pl.Expr:
        """Tell whether a row has something that belongs to one occasion, which a site alone does not."""
        of_visit = [name for name in self._names("visits", frame) if name != "site"]
        return pl.any_horizontal(_any_of([*TIMES, *of_visit]), *(self._belongs(table, frame) for table in _EVIDENCE))

    def _matched(self, frames: list[pl.DataFrame], window_days: int) -> tuple[list[pl.DataFrame], pl.DataFrame]:
        frames = in_one_spelling(frames)
        events = pl.concat(frame.select(*VISIT, *TIMES, "is_visit", "priority", "scan_id") for frame in frames)
        # The parts of one scan go together, even where only one of them says when it was made.
        when = pl.col("visit_id", *TIMES)
        lent = pl.when(pl.col("scan_id").is_not_null()).then(when.first(ignore_nulls=True).over(PERSON, "scan_id"))
        keyless = pl.all_horizontal(when.is_null()) & ~pl.col("is_visit")
        events = events.with_columns(pl.when(keyless).then(lent).otherwise(when).name.keep())
        visit_ids, visits = match_visits(events, window_days)
        matched, start = [], 0
        for frame in frames:
            frame = frame.with_columns(visit_ids.slice(start, frame.height))
            start += frame.height
            unplaced = frame.filter(pl.col("visit_id").is_null())
            self.found.append(
                findings(unplaced, "no visit", detail="with several visits, a row needs a visit_id or date")
            )
            # What a visit's own row holds was measured at the visit, so its parts in other files need no time to fit.
            own_time = pl.when(~pl.col("is_visit")).then(FOLLOW_UP.time)
            matched.append(frame.drop_nulls("visit_id").with_columns(own_time))
        return matched, visits

    def _rows(self, table: TableName, frames: list[pl.DataFrame], *shared: str) -> pl.DataFrame:
        """Return the rows of a table of scans or photographs, before those about the same one are merged."""
        rows = []
        for frame in frames:
            names = self._names(table, frame)
            kept = frame.filter(self._belongs(table, frame)).select(
                *_COMMON, *names, *(name for name in shared if name in frame.columns)
            )
            if (own_date := _OWN_DATE.get(table)) in names:
                kept = kept.with_columns(date=pl.coalesce(own_date, "date")).drop(str(own_date))
            if kept.height:
                rows.append(kept.rename(STORED_AS, strict=False))
        return _stacked(rows)

    def _belongs(self, table: TableName, frame: pl.DataFrame) -> pl.Expr:
        return _any_of([name for name in _EVIDENCE[table] if name in frame.columns])

    def _visits(
        self,
        frames: list[pl.DataFrame],
        visits: pl.DataFrame,
        participants: pl.DataFrame,
        scans: pl.DataFrame,
        pet: pl.DataFrame,
    ) -> pl.DataFrame:
        rows = _stacked([self._visit_values(frame, visits) for frame in frames])
        values = self._merged(rows, VISIT).drop(*TIMES, "priority")
        visits = _with_nulls(visits.join(values, on=VISIT, how="left"), "age", dtype=pl.Float64())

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
            frame = frame.with_columns(pl.when(~self._belongs("pet", frame)).then("amyloid_positive"))
        names = self._names("visits", frame)
        of_visit = of_their_visits(frame, visits)
        rows = frame.select(*_COMMON, "is_visit", *names, gap_days=gap_days(of_visit))
        if "follow_up_years" in names:
            # A form or scan speaks for its visit's time, and not for its own.
            visit_time = pl.when(FOLLOW_UP.time.is_not_null()).then(of_visit[FOLLOW_UP.column])
            rows = rows.with_columns(follow_up_years=pl.coalesce(visit_time, "follow_up_years"))
        gap = pl.when(~pl.col("is_visit")).then("gap_days").fill_null(0)
        if "age" in names:
            rows = rows.with_columns(pl.col("age") - gap / DAYS_A_YEAR)
        # The date is kept for the rows that are visits, so that two dates for one visit become a finding.
        rows = rows.with_columns(distance=gap.abs(), date=pl.when("is_visit").then("date"))
        return rows.filter(_any_of(["date", *names])).drop("gap_days", "is_visit", FOLLOW_UP.column)

    def _plausible(self, visits: pl.DataFrame) -> pl.DataFrame:
        """Check what was derived as strictly as what was read."""
        for name in self._names("visits", visits):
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


def _any_of(names: Sequence[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col(names).is_not_null()) if names else pl.lit(False)


def _stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([_COMMON.to_frame(), *frames], how="diagonal")


def _with_nulls(frame: pl.DataFrame, *names: str, dtype: pl.DataType | None = None) -> pl.DataFrame:
    return frame.with_columns(
        pl.lit(None, dtype or pl.String).alias(name) for name in names if name not in frame.columns
    )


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
