"""The `ukb` adapter."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

import cohortex
from cohortex import Column, Reader, Records, SourceError, Table, TableFound
from cohortex.freesurfer import freesurfer_files
from cohortex_ukb import side_files
from cohortex_ukb.apoe import apoe_columns, read_side_table
from cohortex_ukb.dialects import EID, Fields
from cohortex_ukb.export import PERSON, Export
from cohortex_ukb.fields import FIELDS
from cohortex_ukb.folder import Contents, list_contents, release
from cohortex_ukb.histories import HISTORIES
from cohortex_ukb.joining import join_exports
from cohortex_ukb.rules import RULES
from cohortex_ukb.simulator import simulate

_APOE, _FREESURFER, _FUNDUS = "APOE file", "FreeSurfer output", "fundus photographs"
_GIVES = {_APOE: "APOE genotype", _FREESURFER: "the temporal pole, which no export has", _FUNDUS: "images"}
_SCANS = pl.Schema(dict.fromkeys((PERSON, "visit_id", "scan_id"), pl.String))


class UkbAdapter(cohortex.Adapter):
    """UK Biobank exports in any header dialect, with APOE, FreeSurfer output and fundus photographs beside them."""

    name = "ukb"
    demo_size = 2_500
    paper_size = 37_104

    def files(self) -> list[Path]:
        contents = list_contents(self.path)
        scans = [file for folder in contents.subject_folders for file in freesurfer_files(folder)]
        return [*contents.tables, *contents.withdrawals, *scans]

    def listing(self) -> list[str]:
        return list_contents(self.path).photographs

    def withdrawal_lists(self) -> list[Path]:
        return list_contents(self.path).withdrawals

    @classmethod
    def recognise(cls, path: Path, reader: Reader) -> int | None:
        tables = (reader.find(file, EID) for file in list_contents(path).tables)
        return sum(_is_surely_export(table) for table in tables if table) or None

    def read(self, reader: Reader) -> Iterator[Records]:
        contents = list_contents(self.path)
        named = cohortex.find_tables([self.withdrawn] if self.withdrawn else [])
        contents.tables = [path for path in contents.tables if not any(map(path.samefile, named))]
        reader.inventory.found += [
            TableFound(table="withdrawals", file=reader.name(path)) for path in contents.withdrawals
        ]

        exports, others = self._recognised(contents.tables, reader)
        tables = [table for table in others.values() if table]
        self._require_mapped_columns(exports, tables)

        read = [export.read(self._mapped_variables(), reader) for export in exports]
        _note_unrelated_exports([parts[None] for parts in read], reader)
        people = pl.concat(parts[None].frame[PERSON] for parts in read)
        parts = list(join_exports(read, self.columns))
        del read
        _list_exports(exports, {name for part in parts for name in part.frame.columns} | set(self.columns), reader)
        # Genetic data give negative ids to those who withdrew. An id with separators would escape a withdrawal list.
        is_no_eid = pl.col(PERSON).str.contains(r"^-\d+$|^\d{1,3}([ ,.]\d{3})+$")
        for part in parts:
            yield part.set_aside(is_no_eid, "not an eid")

        further = [*self._side_tables(exports, tables, reader), *self._scans(contents, others, parts, reader)]
        if contents.photographs:
            reader.inventory.found.append(TableFound(table=_FUNDUS, file=reader.name(self.path)))
            start = "" if reader.name(self.path) == "." else f"{reader.name(self.path)}/"
            further.append(side_files.read_photographs([start + name for name in contents.photographs]))
        for part in further:
            is_stranger = ~pl.col(PERSON).is_in(people.implode())
            yield part.set_aside(is_stranger, "not in the export", detail="withdrawn, or the id of another project")
        present = {found.table for found in reader.inventory.found}
        reader.inventory.missing |= {name: gives for name, gives in _GIVES.items() if name not in present}

    def _id_columns(self) -> list[Column]:
        """Return the columns that may hold the eid, the user's own first."""
        return [*self.columns.get(PERSON, ()), cohortex.column(*EID.column, "IID", "#IID")]

    def _mapped_variables(self) -> dict[str, Sequence[Column]]:
        """Return the user's mappings, apart from those of the keys."""
        return {name: ways for name, ways in self.columns.items() if name not in (PERSON, "visit_id")}

    def _recognised(self, paths: Sequence[Path], reader: Reader) -> tuple[list[Export], dict[Path, Table | None]]:
        """Return the exports, the newest first, and the other files, opened if they have an id column."""
        names = [name for way in self._id_columns() for names in way.inputs for name in names]
        releases = sorted({release(path) for path in paths})
        exports, others = [], {}
        for path in paths:
            separators = " \t" if path.suffix == ".raw" else ",\t;|"
            table = reader.recognise(path, lambda header: any(name in header for name in names), separators=separators)
            fields = Fields(table) if table else None
            if table and fields and fields.is_export:
                key = next(way for way in self._id_columns() if table.has(way))
                exports.append(Export(table, fields, key, releases.index(release(path))))
            else:
                others[path] = table
                why = "it has no field, and no column that is mapped" if table else "it has no eid column"
                reader.inventory.unrecognised[reader.name(path)] = why
        if not exports:
            unread = "; ".join(f"{file} ({why})" for file, why in list(reader.inventory.unrecognised.items())[:3])
            not_read = f" Not read: {unread}." if unread else ""
            raise SourceError(
                f"{reader.name(self.path)} holds no UK Biobank export: a table with `eid` and columns such as 31-0.0 "
                f"or p31.{not_read}"
            )
        return sorted(exports, key=lambda export: -export.priority), others

    def _require_mapped_columns(self, exports: Sequence[Export], others: Sequence[Table]) -> None:
        tables = [*(export.table for export in exports), *others]
        problems = [
            f"No table has the column {tables[0].lacking(ways)} for {name}. Correct the cohort's columns table."
            for name, ways in self.columns.items()
            if ways
            and not any(export.fields.serves(ways) for export in exports)
            and not any(table.has(ways) for table in tables)
        ]
        if problems:
            raise SourceError("\n".join(problems))

    def _side_tables(self, exports: Sequence[Export], others: Sequence[Table], reader: Reader) -> Iterator[Records]:
        """Read APOE and the user's own columns, which are not fields, from whichever tables have them."""
        own = {}
        for name, ways in self.columns.items():
            not_fields = [way for way in ways if way.inputs and not _is_a_field(way, exports)]
            if not_fields and name != PERSON:
                own[name] = not_fields
        built_in = apoe_columns(self.columns)
        for table in (*(export.table for export in exports), *others):
            apoe, mapped = table.available(built_in), table.available(own)
            if apoe or set(mapped) - {"visit_id"}:
                has_apoe = bool(apoe) or any(name.startswith("apoe") for name in mapped)
                reader.inventory.found.append(TableFound(table=_APOE if has_apoe else "own columns", file=table.file))
                reader.inventory.unrecognised.pop(table.file, None)
                key = next(way for way in self._id_columns() if table.has(way))
                yield read_side_table(table, {PERSON: key, **apoe, **mapped})

    def _scans(
        self, contents: Contents, others: dict[Path, Table | None], parts: Sequence[Records], reader: Reader
    ) -> Iterator[Records]:
        """Read FreeSurfer's output from the subjects' folders, and from the tables that have no eid column."""
        with_tables = (path.parent for path, table in others.items() if table is None and path.suffix != ".raw")
        folders = list(dict.fromkeys([*contents.subject_folders, *with_tables]))
        scans = [
            part.frame.select(pl.col(*_SCANS), pl.col("^etiv$")).drop_nulls("scan_id")
            for part in parts
            if "scan_id" in part.frame
        ]
        for part in side_files.read_scans(folders, pl.concat([_SCANS.to_frame(), *scans], how="diagonal"), reader):
            unrecognised = reader.inventory.unrecognised
            read = [file for file in part.frame["file"].unique().sort() if file in unrecognised]
            if contents.subject_folders:
                # A subject's folder bears a participant's id, so the download is named in its place.
                read.append(reader.name(self.path))
            for file in read:
                unrecognised.pop(file, None)
                reader.inventory.found.append(TableFound(table=_FREESURFER, file=file))
            switched_off = [name for name, ways in self.columns.items() if not ways]
            yield part.drop(*switched_off)

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int, dialect: str = "rap") -> None:
        simulate(folder, people, seed, dialect)

    @classmethod
    def simulated_entry(cls, cohort: str, path: str) -> str:
        # The invented records run on past this date, as real ones do.
        return f"{super().simulated_entry(cohort, path)}records_end = 2024-12-31\n"


def _is_a_field(way: Column, exports: Sequence[Export]) -> bool:
    return any(export.fields.serves([way]) for export in exports)


def _list_exports(exports: Sequence[Export], given: set[str], reader: Reader) -> None:
    """Enter the exports in the inventory, with the fields that they lack. `given` are the variables that were read."""
    sought = {name: [way] for name, way in FIELDS.items()}
    sought |= {name: [wanted.way for wanted in rule.inputs] for name, rule in RULES.items()}
    sought |= {name: [cohortex.column(str(field)) for field in history.fields] for name, history in HISTORIES.items()}
    lacking = {
        name: "of field " + ", ".join(dict.fromkeys(way.column[0] for way in ways))
        for name, ways in sought.items()
        if name not in given
    }
    for export in exports:
        # What one export lacks another may have, so only what all of them lack is listed, once.
        found = TableFound(table="export", file=export.table.file, lacking=lacking if export is exports[0] else {})
        reader.inventory.found.append(found)
        if export.fields.is_titled:
            reader.note(
                f"{export.table.file} names its columns by title. Titles that several fields share were not read: "
                "BMI, weight, qualifications, year of birth and most cognitive tests. Export with FIELD-NAME headers."
            )
    if len({export.priority for export in exports}) > 1:
        order = ", ".join(export.table.file for export in exports)
        reader.note(f"The exports were joined on eid. Where they disagree the newer wins, in this order: {order}.")


def _is_surely_export(table: Table) -> bool:
    """A clinic's table may have a "Participant ID" too, and columns that read like fields, such as "Sex" or "P1"."""
    if table.has("Participant ID") and not any(" | Instance " in name for name in table.columns):
        return False
    return Fields(table).is_export


def _note_unrelated_exports(people: Sequence[Records], reader: Reader) -> None:
    """Point out an export that shares nobody with the newest, which comes first."""
    newest = people[0].frame
    for other in (records.frame for records in people[1:]):
        if newest.height and other.height and not other[PERSON].is_in(newest[PERSON].implode()).any():
            reader.note(
                f"{newest['file'][0]} and {other['file'][0]} have nobody in common. "
                "Each project has its own ids, so exports of two projects need a bridging file first."
            )
