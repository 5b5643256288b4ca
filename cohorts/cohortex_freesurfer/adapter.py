"""The `freesurfer` adapter."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import field_validator

import cohortex
from cohortex import Reader, Records, SourceError, StudyPath
from cohortex.freesurfer import Stream, freesurfer_files, freesurfer_subjects, open_stats_table, read_freesurfer
from cohortex_freesurfer.owners import Owners
from cohortex_freesurfer.simulator import simulate

_NOBODY = pl.DataFrame(schema={"participant_id": pl.String})


class FreeSurferAdapter(cohortex.Adapter):
    """A FreeSurfer or FastSurfer SUBJECTS_DIR, or a folder of FreeSurfer's, ENIGMA's or SynthSeg's tables."""

    name = "freesurfer"
    names_a_cohort = False

    table: StudyPath | None = None
    """Who the scans belong to: a file, or a folder or pattern of files to stack. `columns` applies to them."""
    id_pattern: str | None = None
    """Finds the person in a scan's name: its first group, and in a second the visit. BIDS names need none."""
    stream: Stream = "cross-sectional"
    """Which of FreeSurfer's streams is read for a person whose sessions went through both."""

    @field_validator("id_pattern")
    @classmethod
    def _pattern_compiles(cls, pattern: str | None) -> str | None:
        return pattern and cohortex.column("scan", pattern=pattern).pattern

    def files(self) -> list[Path]:
        return [*freesurfer_files(self.path), *cohortex.find_tables([self.table] if self.table else [])]

    def listing(self) -> list[str]:
        return freesurfer_subjects(self.path)

    def read(self, reader: Reader) -> Iterator[Records]:
        parts = read_freesurfer(self.path, reader, nested=True, stream=self.stream)
        if not parts:
            raise SourceError(
                f"{reader.name(self.path)} holds neither subject folders with stats/aseg.stats, nor tables from "
                "aparcstats2table, asegstats2table, ENIGMA or SynthSeg. Correct `path`."
            )
        people = self._people(reader)
        listed = pl.concat([_NOBODY, *(records.frame for records in people)], how="diagonal")
        names = pl.concat(
            column for part in parts for column in (part.frame["scan_id"], part.findings["participant_id"])
        )
        owners = Owners(listed, self.id_pattern).of(names.drop_nulls().unique(), reader)
        if self.table:
            self._check_overlap(owners, listed, reader.name(self.table), reader)
        yield from people
        for part in parts:
            yield self._described(_with_owners(part, owners))

    def _people(self, reader: Reader) -> list[Records]:
        if self.table is None:
            if needing := [name for name, ways in self.columns.items() if any(way.inputs for way in ways)]:
                raise SourceError(f"`columns` maps {needing[0]}, but there is no `table` to read it from. Add one.")
            return []
        people = []
        for file in cohortex.open_stack([self.table], self.columns.get("participant_id", "participant_id"), reader):
            by_name = file.table.available({"visit_id": "session_id"}) | file.table.named_as_variables()
            people.append(file.table.records(file.with_named_keys(by_name | self.columns)))
        return people

    def _described(self, scans: Records) -> Records:
        """Apply constants such as `pipeline` and `site`, which describe the scans whether or not there is a table."""
        stated = {
            name: pl.lit(str(ways[0].value))
            for name, ways in self.columns.items()
            if name in ("pipeline", "pipeline_version", "site") and ways and ways[0].value is not None
        }
        return scans.with_columns(**stated)

    def _check_overlap(self, owners: pl.DataFrame, people: pl.DataFrame, table: str, reader: Reader) -> None:
        is_listed = owners["participant_id"].is_in(people["participant_id"].implode())
        if not is_listed.any():
            raise SourceError(
                f"No scan's name is a participant_id in {table}. "
                "Map scan_id to the column that holds the scans' names, or set id_pattern."
            )
        if not is_listed.all():
            reader.note(f"Some scans have no row in {table}, and so no age or sex.")

    @classmethod
    def recognise(cls, path: Path, reader: Reader) -> int | None:
        if not path.is_dir():
            return None
        return len(freesurfer_subjects(path) or _stats_tables(path, reader)) or None

    @classmethod
    def draft(cls, path: Path, reader: Reader) -> dict[str, Any]:
        stats_tables = _stats_tables(path, reader)
        others = [file for file in cohortex.tables_in(path) if file not in stats_tables]
        scans = [name for part in read_freesurfer(path, reader, nested=True) for name in part.frame["scan_id"]]
        tables = cohortex.draft_tables(others, reader, scan_ids=scans)
        return {"path": path} | (tables[0].as_table_setting() if tables else {})

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int) -> None:
        simulate(folder, people, seed)

    @classmethod
    def simulated_entry(cls, cohort: str, path: str) -> str:
        return (
            super().simulated_entry(cohort, path) + f"table = {json.dumps(path + '/people.csv', ensure_ascii=False)}\n"
        )


def _stats_tables(folder: Path, reader: Reader) -> list[Path]:
    """Return the tables that FreeSurfer or its relatives wrote, and not a study's own with some of their columns."""
    opened = {path: open_stats_table(path, reader) for path in cohortex.tables_in(folder)}
    return [
        path
        for path, table in opened.items()
        if table and (table.has("Measure:volume") or cohortex.BrainColumns.of(table, reader).description)
    ]


def _with_owners(scans: Records, owners: pl.DataFrame) -> Records:
    named = scans.frame.drop("participant_id").rename({"scan_id": "name"})
    frame = named.join(owners, on="name", how="left", maintain_order="left").drop("name")
    found = scans.findings.with_columns(pl.col("participant_id").replace(owners["name"], owners["participant_id"]))
    return replace(scans, frame=frame, findings=found)
