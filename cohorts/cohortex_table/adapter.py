"""The `table` adapter."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import model_validator

import cohortex
from cohortex import Columns, OneOrMore, Reader, Records, SourceError, StudyPath, Table, Ways

_KEYS = ("participant_id", "visit_id", "date", "scan_id")
# Early FreeSurfer releases put the measure after the structure.
_BRAIN_COLUMNS = {
    variable: cohortex.column(*names, *(f"{name} VOLUME" for name in names if "_" not in name))
    for variable, names in cohortex.FREESURFER_NAMES.items()
}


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
        groups = [(group, self._open(group, reader)) for group in (main, *self.join)]
        self._require_mapped_columns(groups)
        supplied: set[str] = set()
        for group, tables in groups:
            mappings = [self._mapping(table, group, supplied) for table in tables]
            in_any = {variable for mapping in mappings for variable in mapping}
            for table, mapping in zip(tables, mappings, strict=True):
                if lacking := sorted(in_any - set(mapping)):
                    more = " and others" if len(lacking) > 5 else ""
                    reader.note(f"{table.file} lacks {', '.join(lacking[:5])}{more}, which a file stacked with it has.")
                yield table.records(mapping, are_visits=group is main)
            supplied |= in_any - {*_KEYS, *self._constants()}

    def _open(self, group: Joined, reader: Reader) -> list[Table]:
        key = (self.columns | group.columns).get("participant_id") or "participant_id"
        return [reader.open(path, key, sheet=group.sheet) for path in cohortex.find_tables(group.path)]

    def _mapping(self, table: Table, group: Joined, supplied: set[str]) -> dict[str, Ways]:
        by_name = table.available(_BRAIN_COLUMNS) | table.named_as_variables()
        mapped_anywhere = {
            *self.columns,
            *(name for joined in self.join for name in joined.columns if name not in _KEYS),
        }
        mapping = {name: ways for name, ways in by_name.items() if name not in mapped_anywhere}
        mapping |= table.available(self.columns)
        return {name: ways for name, ways in mapping.items() if name not in supplied} | group.columns

    def _constants(self) -> set[str]:
        return {name for name, ways in self.columns.items() if not any(way.inputs for way in ways)}

    def _require_mapped_columns(self, groups: list[tuple[Joined, list[Table]]]) -> None:
        tables = [table for _, opened in groups for table in opened]
        problems = [
            f"{tables[0].lacking(ways)} for {name}"
            for name, ways in self.columns.items()
            if ways and not any(table.has(ways) for table in tables)
        ]
        if problems:
            where = (
                f"{tables[0].file} has no" if len(tables) == 1 else f"Neither {tables[0].file} nor another file has the"
            )
            raise SourceError(f"{where} column {'; '.join(problems)}. Correct the cohort's columns table.")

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
