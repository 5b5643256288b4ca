"""Give each photograph of a folder a row: from the table's cells if it names files, and otherwise from the files."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import polars as pl

from cohortex import Reader, Records
from cohortex_checkup.cells import FileIndex
from cohortex_checkup.folder import tags_of
from cohortex_checkup.owners import NO_OWNER, TWO_OWNERS, Owners, agreed_eye

_ABSENT = "photograph not found"
_AMBIGUOUS = "several photographs of that name"
_ADVICE = {
    NO_OWNER: "its name and tags give no participant; set id_pattern, or name the file in the table",
    TWO_OWNERS: "its name, folders, tags or rows point to different people; correct them, or set id_pattern",
    _ABSENT: "the table names a file that is not in the folder",
    _AMBIGUOUS: "give the file's folder in the table too",
}
_ROWS = pl.Schema(
    dict.fromkeys(("participant_id", "eye", "visit_id", "file"), pl.String())
    | {"date": pl.Date(), "image_path": pl.String(), "row": pl.Int64(), "problem": pl.String()}
)


@dataclass(frozen=True)
class Photographs:
    folder: Path
    files: list[PurePosixPath]
    """From the folder."""
    owners: Owners
    reader: Reader

    def by_their_names(self) -> Records:
        rows = []
        for file in self.files:
            clue = self.owners.settle(file, tags_of(self.folder / file))
            known = {"problem": clue} if isinstance(clue, str) else vars(clue)
            rows.append(known | {"image_path": self.reader.name(self.folder / file)})
        return _records(pl.DataFrame(rows, _ROWS), self.reader.name(self.folder), "the photographs' names and tags")

    def as_named_in(self, table: str, cells: pl.DataFrame) -> Records:
        index, rows = FileIndex(self.files), []
        for row in cells.iter_rows(named=True):
            cell = row.pop("cell")
            match index.matches(cell):
                case [file]:
                    eye = row["eye"] or agreed_eye(self.owners.read_name(file).eye, tags_of(self.folder / file).eye)
                    rows.append(row | {"eye": eye, "image_path": self.reader.name(self.folder / file)})
                case files:
                    rows.append(row | {"image_path": cell, "problem": _AMBIGUOUS if files else _ABSENT})
        frame = pl.DataFrame(rows, _ROWS).unique(pl.exclude("file", "row"), keep="first", maintain_order=True)
        shared = pl.when(pl.col("participant_id").n_unique().over("image_path") > 1).then(pl.lit(TWO_OWNERS))
        return _records(frame.with_columns(problem=pl.coalesce("problem", shared)), table, "the files that it names")


def _records(rows: pl.DataFrame, source: str, origin: str) -> Records:
    """A photograph's name holds an id, so findings give it as their `value`, and never as their `file`."""
    origins = dict.fromkeys(("image_path", "eye"), f"{source}: {origin}")
    records = Records(rows.with_columns(pl.col("file").fill_null(source)), are_visits=False, origins=origins)
    for problem, advice in _ADVICE.items():
        records = records.set_aside(pl.col("problem") == problem, problem, variable="image_path", detail=advice)
    return replace(records, frame=records.frame.drop_nulls("image_path").drop("problem"))
