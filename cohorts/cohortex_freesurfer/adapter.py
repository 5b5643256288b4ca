"""The `freesurfer` adapter."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
from pydantic import field_validator

import cohortex
from cohortex import Reader, Records, SourceError, StudyPath
from cohortex_freesurfer.simulator import simulate
from cohortex_freesurfer.stats_tables import read_stats_tables
from cohortex_freesurfer.subjects import find_subjects, read_subjects

_BIDS = r"^(?P<participant_id>sub-[A-Za-z0-9]+)(?:_(?P<visit_id>ses-[A-Za-z0-9]+))?(?:_|$)"


def read_freesurfer(folder: Path, reader: Reader) -> list[Records]:
    """Return the scans of a SUBJECTS_DIR or a folder of stats tables, with each scan's name as its `participant_id`."""
    if subjects := find_subjects(folder):
        return [read_subjects(subjects, reader)]
    return list(read_stats_tables(cohortex.find_tables([folder]), reader))


class FreeSurferAdapter(cohortex.Adapter):
    """A FreeSurfer or FastSurfer SUBJECTS_DIR, or a folder of aparcstats2table and asegstats2table files."""

    name = "freesurfer"
    names_a_cohort = False

    table: StudyPath | None = None
    """Who the scans belong to. `columns` applies to this table."""
    id_pattern: str | None = None
    """Finds the person in a scan's name: its first group, and in a second the visit. BIDS names need none."""

    @field_validator("id_pattern")
    @classmethod
    def _pattern_compiles(cls, pattern: str | None) -> str | None:
        return pattern and cohortex.column("scan", pattern=pattern).pattern

    def files(self) -> list[Path]:
        subjects = find_subjects(self.path)
        scans = (
            [file for subject in subjects for file in subject.files] if subjects else cohortex.find_tables([self.path])
        )
        return [*scans, *cohortex.find_tables([self.table] if self.table else [])]

    def read(self, reader: Reader) -> Iterator[Records]:
        parts = read_freesurfer(self.path, reader)
        if not parts:
            raise SourceError(
                f"{reader.name(self.path)} holds neither subject folders with stats/aseg.stats, nor tables from "
                "aparcstats2table or asegstats2table. Correct `path`."
            )
        people = self._people(reader)
        names = pl.concat(
            column for part in parts for column in (part.frame["scan_id"], part.findings["participant_id"])
        )
        owners = self._owners(names.drop_nulls().unique(), people.frame if people else None)
        if people:
            self._check_overlap(owners, people.frame, reader)
            yield people
        for part in parts:
            yield self._described(_with_owners(part, owners), reader)

    def _people(self, reader: Reader) -> Records | None:
        if self.table is None:
            if needing := [name for name, ways in self.columns.items() if any(way.inputs for way in ways)]:
                raise SourceError(f"`columns` maps {needing[0]}, but there is no `table` to read it from. Add one.")
            return None
        table = reader.open(
            cohortex.find_tables([self.table])[-1], self.columns.get("participant_id", "participant_id")
        )
        return table.records(table.named_as_variables() | self.columns)

    def _described(self, scans: Records, reader: Reader) -> Records:
        """Apply constants such as `pipeline` and `site`, which describe the scans whether or not there is a table."""
        stated = {
            name: pl.lit(str(ways[0].value))
            for name, ways in self.columns.items()
            if name in ("pipeline", "pipeline_version", "site") and ways and ways[0].value is not None
        }
        return scans.with_columns(**stated)

    def _owners(self, names: pl.Series, people: pl.DataFrame | None) -> pl.DataFrame:
        """Return the `participant_id` and `visit_id` of each `scan_id`."""
        pattern = re.compile(self.id_pattern or _BIDS)
        ids = set() if people is None else set(people["participant_id"])
        has_scan_ids = people is not None and "scan_id" in people.columns
        listed = dict(people.select("scan_id", "participant_id").rows()) if people is not None and has_scan_ids else {}
        rows = []
        for name in names:
            found = None if name in ids and not self.id_pattern else pattern.search(name)
            person, visit, *_ = (*(found.groups() or found.group(0, 0)[:1]), None) if found else (name, None)
            rows.append((name, listed[name], None) if name in listed else (name, person, visit))
        owners = pl.DataFrame(rows, dict.fromkeys(("scan_id", "participant_id", "visit_id"), pl.String), orient="row")
        return _with_sessions_as_listed(owners, people)

    def _check_overlap(self, owners: pl.DataFrame, people: pl.DataFrame, reader: Reader) -> None:
        is_listed = owners["participant_id"].is_in(people["participant_id"].implode())
        if not is_listed.any():
            raise SourceError(
                f"No scan's name is a participant_id in {people['file'].first()!s}. "
                "Map scan_id to the column that holds the scans' names, or set id_pattern."
            )
        if not is_listed.all():
            reader.note(f"Some scans have no row in {people['file'].first()!s}, and so no age or sex.")

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int) -> None:
        simulate(folder, people, seed)

    @classmethod
    def simulated_entry(cls, cohort: str, path: str) -> str:
        return (
            super().simulated_entry(cohort, path) + f"table = {json.dumps(path + '/people.csv', ensure_ascii=False)}\n"
        )


def _with_sessions_as_listed(owners: pl.DataFrame, people: pl.DataFrame | None) -> pl.DataFrame:
    """Spell sessions as the table does, with or without `ses-`. Where it has none, a lone session needs no name."""
    if people is None:
        return owners
    if "visit_id" not in people.columns:
        return owners.with_columns(pl.when(pl.col("visit_id").n_unique().over("participant_id") > 1).then("visit_id"))
    bare = pl.col("visit_id").str.strip_prefix("ses-").str.strip_chars_start("0")
    listed = people.select("participant_id", bare=bare, listed="visit_id").unique(["participant_id", "bare"])
    joined = owners.with_columns(bare=bare).join(listed, on=["participant_id", "bare"], how="left")
    return joined.select("scan_id", "participant_id", visit_id=pl.coalesce("listed", "visit_id"))


def _with_owners(scans: Records, owners: pl.DataFrame) -> Records:
    frame = scans.frame.drop("participant_id").join(owners, on="scan_id", how="left", maintain_order="left")
    found = scans.findings.with_columns(pl.col("participant_id").replace(owners["scan_id"], owners["participant_id"]))
    return replace(scans, frame=frame, findings=found)
