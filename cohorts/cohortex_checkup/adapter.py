"""The `checkup` adapter."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
from pydantic import field_validator

import cohortex
from cohortex import Reader, Records, SourceError, StudyPath
from cohortex_checkup.folder import find_pictures, signature
from cohortex_checkup.owners import PATTERN_GROUPS, Owners
from cohortex_checkup.people import People, read_people
from cohortex_checkup.photographs import Photographs


class CheckupAdapter(cohortex.Adapter):
    """Health check-ups: a folder of fundus photographs, and a table with English or Chinese headers."""

    name = "checkup"
    names_a_cohort = False
    demo_size = 300
    paper_size = 20_690

    table: StudyPath | None = None
    """Who was examined, and what was measured: a file, or a folder or pattern of files. `columns` applies to them."""
    left_photograph: str | None = None
    """The table's column that names the left eye's file."""
    right_photograph: str | None = None
    """The same for the right eye."""
    id_pattern: str | None = None
    """Finds the person in a file's name: its first group. Named groups can give `eye`, `visit_id` and `date`."""

    @field_validator("id_pattern")
    @classmethod
    def _pattern_finds_a_person(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        try:
            compiled = re.compile(pattern)
        except re.error as error:
            raise ValueError(f"'{pattern}' is not a regular expression: {error}") from None
        if unknown := set(compiled.groupindex) - set(PATTERN_GROUPS):
            raise ValueError(f"its groups can be named {', '.join(PATTERN_GROUPS)}, and not {min(unknown)}")
        if "participant_id" not in compiled.groupindex and (not compiled.groups or 1 in compiled.groupindex.values()):
            raise ValueError(r"put the person's id in its first group, or name one: (?P<participant_id>\d+)")
        return pattern

    def files(self) -> list[Path]:
        return cohortex.find_tables([self.table] if self.table else [])

    def listing(self) -> list[str]:
        photographs, other_formats = self._pictures()
        signed = [f"{file.relative_to(self.path).as_posix()} {signature(file)}" for file in photographs]
        return [*signed, *sorted(other_formats)]

    def is_simulated(self) -> bool:
        beside_table = (
            self.table is not None and self.model_copy(update={"path": self.table, "table": None}).is_simulated()
        )
        return beside_table or super().is_simulated()

    def read(self, reader: Reader) -> Iterator[Records]:
        paths, other_formats = self._pictures()
        files = [PurePosixPath(path.relative_to(self.path).as_posix()) for path in paths]
        if not files:
            raise SourceError(
                f"{reader.name(self.path)} holds no JPEG, PNG, TIFF or DICOM file. Correct `path`, or read a table "
                'without photographs with adapter = "table".'
            )
        if other_formats:
            reader.note(
                f"The {', '.join(sorted(other_formats))} files in {reader.name(self.path)} were not read. "
                "Export them as JPEG, PNG, TIFF or DICOM."
            )
        people = self._people(reader)
        listed = set(people.ids.drop_nulls()) if people else None
        photographs = Photographs(self.path, files, Owners(listed, self.id_pattern), reader)
        if people is None:
            yield self._placed(photographs.by_their_names(), reader)
            return
        yield from people.visits
        yield self._of_people(photographs, people, reader)

    def _pictures(self) -> tuple[list[Path], set[str]]:
        if not self.path.is_dir():
            raise SourceError(
                f"{self.path} is not a folder. `path` is the folder of photographs and `table` the table; both start "
                "from the folder of cohortex.toml."
            )
        return find_pictures(self.path)

    def _people(self, reader: Reader) -> People | None:
        by_eye = {"left": self.left_photograph, "right": self.right_photograph}
        eye_columns = {eye: name for eye, name in by_eye.items() if name}
        if self.table:
            return read_people(self.table, reader, self.columns, eye_columns)
        if self.columns or eye_columns:
            raise SourceError("The cohort names columns, but has no `table` to read them from. Add one.")
        return None

    def _of_people(self, photographs: Photographs, people: People, reader: Reader) -> Records:
        table = reader.name(self.table or self.path)
        named = photographs.as_named_in(table, people.named)
        if named.frame.height or self.left_photograph or self.right_photograph or self.columns.get("image_path"):
            if named.frame["image_path"].n_unique() < len(photographs.files):
                reader.note(f"Photographs that {table} does not name are left out.")
            return self._placed(named, reader)

        records = self._placed(photographs.by_their_names(), reader)
        visits, person = people.ids.to_frame(), pl.col("participant_id")
        of_listed = records.frame.join(visits, on="participant_id", how="semi")
        if of_listed.is_empty():
            raise SourceError(
                f"No photograph belongs to anyone in {table}. Ids are text, so leading zeros count. Set id_pattern, "
                "or map image_path to a column that names the files."
            )
        if of_listed.height < records.frame.height:
            reader.note(f"Some photographs are of people who have no row in {table}. Leading zeros count in an id.")
        unplaced = of_listed.filter(pl.col("visit_id").is_null(), pl.col("date").is_null())
        if unplaced.join(visits.filter(person.is_duplicated()), on="participant_id", how="semi").height:
            reader.note(
                "Some people have several rows, and photographs that do not say which visit they are from. Give "
                "id_pattern a group named visit_id or date, or name the files in the table."
            )
        return records

    def _placed(self, records: Records, reader: Reader) -> Records:
        if records.frame.is_empty():
            raise SourceError(
                f"No photograph in {reader.name(self.path)} could be given to a person. Check id_pattern, or the "
                "table's column that names the files."
            )
        if records.frame["eye"].has_nulls():
            reader.note("Some photographs do not say which eye they show, or their name and their tags disagree.")
        return records

    @classmethod
    def recognise(cls, path: Path, reader: Reader) -> int | None:
        photographs = len(find_pictures(path)[0]) if path.is_dir() else 0
        # A few pictures beside some tables are more likely figures.
        return photographs if photographs > 2 * len(cohortex.tables_in(path)) + 2 else None

    @classmethod
    def draft(cls, path: Path, reader: Reader) -> dict[str, Any]:
        tables = cohortex.draft_tables(cohortex.tables_in(path), reader)
        return {"path": path} | (tables[0].as_table_setting() if tables else {})

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int) -> None:
        from cohortex_checkup.simulator import simulate

        simulate(folder, people, seed)

    @classmethod
    def simulated_entry(cls, cohort: str, path: str) -> str:
        table = json.dumps(f"{path}/checkups.csv", ensure_ascii=False)
        return f"{super().simulated_entry(cohort, path)}table = {table}\n"
