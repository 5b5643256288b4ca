"""The `table` adapter."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import model_validator

import cohortex
from cohortex import (
    BrainColumns,
    Columns,
    ColumnSpec,
    OneOrMore,
    Reader,
    Records,
    SourceError,
    StackedTable,
    StudyPath,
    Table,
)
from cohortex_table import bids
from cohortex_table.measurements import require_one_method_a_scan

_VISIT_KEYS = ("participant_id", "visit_id", "date", "follow_up_years")


def _keys(reader: Reader) -> set[str]:
    """Return the variables that say which person, visit or record a row is of. They are read from every file."""
    keys = set(_VISIT_KEYS)
    for kind in reader.dictionary.kinds.values():
        if kind.selects:
            keys.update([kind.identifier] if kind.identifier else filter(None, (kind.date, *kind.key)))
    return keys


class Joined(cohortex.Settings):
    """Files that add variables to the people and visits of the main table. A path alone will do."""

    path: OneOrMore[StudyPath]
    sheet: str | None = None
    columns: Columns = {}
    """Mappings for these files only, such as their own `participant_id`."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"path": given}


class TableAdapter(cohortex.Adapter):
    """Any CSV, Excel, Parquet, SAS, Stata or SPSS tables, by a mapping in the study file."""

    name = "table"
    names_a_cohort = False

    path: OneOrMore[StudyPath]  # type: ignore[assignment]
    """A file, a folder or a pattern such as `DEMO_*.xpt`, or a list of them. Several files are stacked."""
    join: OneOrMore[Joined] = ()
    """Further files. Each variable is read from the first of `path` and these that has it."""

    def files(self) -> list[Path]:
        return cohortex.find_tables([*self.path, *(path for joined in self.join for path in joined.path)])

    def read(self, reader: Reader) -> Iterator[Records]:
        main = Joined.model_construct(path=self.path)
        stacks = [self._open(group, reader) for group in (main, *self.join)]
        self._require_mapped_columns([file.table for stack in stacks for file in stack])
        main_tables = [file.table for file in stacks[0]]
        sessions: dict[str, ColumnSpec] = {}
        if bids.sessions_are_visits(main_tables, self.columns):
            sessions["visit_id"] = bids.SESSION

        people, supplied = self._read_stack(stacks[0], main, sessions, set(), reader, are_visits=True)
        left_to_sessions = set()
        if all(map(bids.is_participants_file, main_tables)):
            left_to_sessions = {name for name in supplied if reader.dictionary[name].table == "visits"}
        joined: list[Records] = []
        for group, stack in zip(self.join, stacks[1:], strict=True):
            has_sessions = any(file.table.has(bids.SESSION) or "visit_id" in file.named_keys for file in stack)
            offered = left_to_sessions if has_sessions else set()
            parts, read = self._read_stack(stack, group, sessions, supplied - offered, reader, are_visits=False)
            people = [bids.with_sessions_first(part, parts, offered & read) for part in people]
            left_to_sessions = left_to_sessions - read
            supplied |= read
            joined += parts
        require_one_method_a_scan([*people, *joined])
        yield from (*people, *joined)

    def _open(self, group: Joined, reader: Reader) -> list[StackedTable]:
        key = (self.columns | group.columns).get("participant_id") or "participant_id"
        return cohortex.open_stack(group.path, key, reader, sheet=group.sheet, is_joined=bool(self.join))

    def _read_stack(
        self,
        stack: list[StackedTable],
        group: Joined,
        sessions: dict[str, ColumnSpec],
        supplied: set[str],
        reader: Reader,
        *,
        are_visits: bool,
    ) -> tuple[list[Records], set[str]]:
        """Return the records of some stacked files, and the variables that later files need not supply."""
        keys = _keys(reader)
        brains = [BrainColumns.of(file.table, reader) for file in stack]
        mappings = [
            file.with_named_keys(self._mapping(file.table, group, sessions | brain.measures, supplied, keys))
            for file, brain in zip(stack, brains, strict=True)
        ]
        in_any = {variable for mapping in mappings for variable in mapping}
        parts = []
        for file, brain, mapping in zip(stack, brains, mappings, strict=True):
            if lacking := sorted(in_any - set(mapping)):
                more = " and others" if len(lacking) > 5 else ""
                reader.note(
                    f"{file.table.file} lacks {', '.join(lacking[:5])}{more}, which a file stacked with it has."
                )
            has_features = not mapping.keys().isdisjoint(cohortex.BRAIN_FEATURES)
            described = self._unmapped(brain.constants, supplied, keys) if has_features else {}
            parts.append(file.table.records(described | mapping, are_visits=are_visits))
        return parts, in_any - {*keys, *self._constants()}

    def _mapping(
        self, table: Table, group: Joined, known: dict[str, ColumnSpec], supplied: set[str], keys: set[str]
    ) -> dict[str, ColumnSpec]:
        by_name = self._unmapped(table.available(known) | table.named_as_variables(), supplied, keys)
        mapped = {name: ways for name, ways in table.available(self.columns).items() if name not in supplied}
        mapping = by_name | mapped | group.columns
        # Without a time to it, a column called "event" more often names a visit, as in REDCap.
        if "event" in by_name and "event" not in group.columns and "years_to_event" not in {*mapping, *self.columns}:
            del mapping["event"]
        return mapping

    def _unmapped(self, mapping: dict[str, ColumnSpec], supplied: set[str], keys: set[str]) -> dict[str, ColumnSpec]:
        """Leave out the variables that the study file maps, and those that an earlier file has supplied."""
        in_joined = {name for joined in self.join for name in joined.columns if name not in keys}
        taken = {*self.columns, *in_joined, *supplied}
        return {name: ways for name, ways in mapping.items() if name not in taken}

    def _constants(self) -> set[str]:
        return {name for name, ways in self.columns.items() if not any(way.inputs for way in ways)}

    def _require_mapped_columns(self, tables: list[Table]) -> None:
        problems = [
            f"{tables[0].lacking(ways)} for {name}"
            for name, ways in self.columns.items()
            if ways and name != "participant_id" and not any(table.has(ways) for table in tables)
        ]
        if problems:
            where = (
                f"{tables[0].file} has no" if len(tables) == 1 else f"Neither {tables[0].file} nor another file has the"
            )
            raise SourceError(f"{where} column {'; '.join(problems)}. Correct the cohort's columns table.")

    @classmethod
    def recognise(cls, path: Path, reader: Reader) -> int | None:
        return 0

    @classmethod
    def draft(cls, path: Path, reader: Reader) -> dict[str, Any]:
        tables = cohortex.draft_tables(cohortex.find_tables([path]), reader, join=True)
        if not tables:
            raise SourceError(
                f"No table in {path} has a header with a known name. If its text is not UTF-8, give --encoding. "
                "Otherwise `cohortex init` alone writes a study file to fill in."
            )
        main, *joined = ({"path": table.paths, "sheet": table.sheet, "columns": table.columns} for table in tables)
        return main | {"join": joined}

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int) -> None:
        visits = cohortex.Population(most_visits=2).draw(people, seed)
        clinical = ("date", "age", "sex", "education_years", "apoe_genotype", "diagnosis", "cause", "mmse", "moca")
        visits.select(
            pl.format("SIM{}", (pl.col("person") + 1).cast(pl.String).str.zfill(5)).alias("participant_id"),
            (pl.col("visit") + 1).alias("visit_id"),
            *clinical,
            *("ravlt_immediate", "trails_b_s", "systolic_mmhg", "etiv", *cohortex.BRAIN_FEATURES),
        ).write_csv(folder / "visits.csv")
