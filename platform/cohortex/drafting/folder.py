"""Draft the tables of a folder or workbook: which are stacked, which comes first, and which can be joined to it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from cohortex.drafting.lines import ENOUGH, KEYS, DraftedColumns, Line, share
from cohortex.drafting.mapping import draft_columns
from cohortex.drafting.people import repeats
from cohortex.errors import SourceError
from cohortex.harmonise.brain_columns import BrainColumns
from cohortex.tables.codes import is_number
from cohortex.tables.column import column
from cohortex.tables.files import find_tables, format_suffix
from cohortex.tables.hints import Basis, Hints
from cohortex.tables.names import Header
from cohortex.tables.reader import Reader
from cohortex.tables.statistics_files import STATISTICS_SUFFIXES
from cohortex.tables.table import Table
from cohortex.wording import preview

_ALIKE = 0.7
"""The share of their columns that two files have in common if they are parts of one table."""


@dataclass(frozen=True)
class DraftedTable:
    """One table, which may lie in several files, with its mapping."""

    paths: list[Path]
    sheet: str | None
    tables: list[Table]
    columns: DraftedColumns

    @property
    def name(self) -> str:
        return self.paths[0].name + (f" (sheet {self.sheet})" if self.sheet else "")

    @property
    def ids(self) -> set[str]:
        return set(self.columns.sure["participant_id"].values.drop_nulls())

    def as_table_setting(self) -> dict[str, Any]:
        """Return the settings of an adapter that takes its people from one file, named `table`."""
        others = [path.name for path in self.paths[1:]]
        remarks = [f"To read {preview(others)} too, make `table` a pattern that names them all."] if others else []
        columns = replace(self.columns, remarks=[*self.columns.remarks, *remarks])
        return {"table": self.paths[0], "sheet": self.sheet, "columns": columns}


def tables_in(folder: Path) -> list[Path]:
    """List the tables that lie directly in a folder, which may have none."""
    try:
        return find_tables([folder])
    except SourceError:
        return []


def draft_tables(
    paths: Sequence[Path], reader: Reader, *, join: bool = False, scan_ids: Collection[str] = ()
) -> list[DraftedTable]:
    """Return the main table among some files and, with `join`, those that add variables to its people.

    The main table's remarks name the tables that were left out. The list is empty if no file has a known header.
    A column of the main table that holds the `scan_ids` is mapped as `scan_id`.
    """
    problems: list[str] = []
    stacks: list[DraftedTable] = []
    for drafted in _drafted(paths, reader, problems):
        at = next((at for at, stack in enumerate(stacks) if _continues(stack, drafted)), None)
        if at is None:
            stacks.append(drafted)
        else:
            files, tables = [*stacks[at].paths, *drafted.paths], [*stacks[at].tables, *drafted.tables]
            stacks[at] = DraftedTable(files, drafted.sheet, tables, draft_columns(tables, reader))
    if not stacks:
        if problems:
            raise SourceError("\n".join(problems))
        return []

    main, *others = sorted(stacks, key=_fitness_as_main, reverse=True)
    main = _with_scan_ids(main, scan_ids)
    joined, left_out = [], []
    supplied = set(main.columns.sure)
    for other in others:
        other = replace(other, columns=draft_columns(other.tables, reader, main.ids))
        adds = other.columns.sure.keys() - {*KEYS, *supplied} or BrainColumns.are_in(Header(other.tables[0].columns))
        if join and adds and 2 * len(other.ids & main.ids) > len(other.ids) and _are_same_people(main, other):
            joined.append(_without_keys_of(main, _without(other, supplied - set(KEYS))))
            supplied |= other.columns.sure.keys()
        else:
            left_out.append(other.name)

    opened = {path for stack in stacks for path in stack.paths}
    left_out += [path.name for path in paths if path not in opened]
    remarks = [*main.columns.remarks, *problems]
    if joined or len(main.paths) > 1:
        remarks.append("Check that an id means the same person in all these files.")
    if left_out:
        remarks.append(f"Tables left out: {preview(left_out, 12)}.")
    return [replace(main, columns=replace(main.columns, remarks=remarks)), *joined]


def _drafted(paths: Sequence[Path], reader: Reader, problems: list[str]) -> Iterator[DraftedTable]:
    matcher = Hints(reader.dictionary.values())
    for path in paths:
        try:
            for sheet in _sheets(path, reader):
                if table := _open(path, sheet, reader, matcher):
                    yield DraftedTable([path], sheet, [table], draft_columns([table], reader))
        except SourceError as error:
            problems.append(str(error))


def _sheets(path: Path, reader: Reader) -> Sequence[str | None]:
    names = reader.sheets(path)
    return names if len(names) > 1 and not reader.options.sheet else [None]


def _open(path: Path, sheet: str | None, reader: Reader, matcher: Hints) -> Table | None:
    """Take as the header the first row with several known names, since a title may have one. Failing that, with one."""
    if format_suffix(path) in STATISTICS_SUFFIXES:
        # Such a file names its columns itself, often in codes that only their titles explain.
        return reader.recognise(path, lambda _: True)
    for fewest, allow_numbers in ((3, False), (2, False), (1, False), (3, True)):
        is_header = partial(_is_header, matcher=matcher, fewest=fewest, allow_numbers=allow_numbers)
        if table := reader.recognise(path, is_header, sheet=sheet):
            return table
    return None


def _is_header(row: Header, matcher: Hints, fewest: int, allow_numbers: bool) -> bool:
    """Someone's row must never pass, since the draft quotes the header. A cell of theirs may well say "Stroke"."""
    names = [name for name in row.names if name]
    if len(names) < 2 or (not allow_numbers and any(map(is_number, names))):
        return False
    known = {hint.variable for name in names for hint in matcher.candidates(name) if hint.basis is Basis.NAME}
    return len(known) >= fewest or BrainColumns.are_in(row)


def _continues(stack: DraftedTable, drafted: DraftedTable) -> bool:
    """Tell whether a file has more rows of a table: other people, or the same people at other visits."""
    first, second = set(stack.tables[0].columns), set(drafted.tables[0].columns)
    ways = [each.columns.sure["participant_id"].way for each in (stack, drafted)]
    if len(first & second) < _ALIKE * len(first | second) or stack.sheet != drafted.sheet:
        return False
    if ways[0] != ways[1] or ways[0].row_number:
        return False
    if stack.ids.isdisjoint(drafted.ids):
        return True
    for occasion in ("date", "visit_id"):
        if occasion in stack.columns.sure and occasion in drafted.columns.sure:
            visits = _values(stack, occasion).join(_values(drafted, occasion), on=["person", "value"])
            return visits.is_empty() and _are_same_people(stack, drafted)
    return False


def _are_same_people(first: DraftedTable, second: DraftedTable) -> bool:
    """Two clinics may both number their people from 1. Their sexes and dates of birth then disagree."""
    for variable in {"sex", "birth_date"} & first.columns.sure.keys() & second.columns.sure.keys():
        both = _values(first, variable).join(_values(second, variable), on="person")
        if both.height and share(both["value"] == both["value_right"]) < ENOUGH:
            return False
    return True


def _values(drafted: DraftedTable, variable: str) -> pl.DataFrame:
    sure = drafted.columns.sure
    return pl.DataFrame({"person": sure["participant_id"].values, "value": sure[variable].values}).drop_nulls().unique()


def _fitness_as_main(drafted: DraftedTable) -> tuple[bool, bool, bool, int]:
    """The main table gives the visits, so one that dates several for a person comes first."""
    sure = drafted.columns.sure
    person = sure["participant_id"]
    has_visits = repeats(person.values) and not sure.keys().isdisjoint(("date", "visit_id"))
    has_times = not sure.keys().isdisjoint(("date", "age"))
    return not person.way.row_number, has_visits and has_times, has_times, len(sure)


def _with_scan_ids(drafted: DraftedTable, scan_ids: Collection[str]) -> DraftedTable:
    """Map the column that names the scans, unless the participant ids themselves do."""
    if not scan_ids or not drafted.ids.isdisjoint(scan_ids):
        return drafted
    table = drafted.tables[0]
    for text in table.as_written([name for name in table.columns if name and table.columns.count(name) == 1]):
        if share(text.is_in(list(scan_ids))) > 0.5:
            lines = [*_without(drafted, ["scan_id"]).columns.lines, Line("scan_id", column(text.name))]
            return replace(drafted, columns=replace(drafted.columns, lines=lines))
    return drafted


def _without_keys_of(main: DraftedTable, joined: DraftedTable) -> DraftedTable:
    """The main table's keys would be read from a joined one too, wherever it has a column of the same name."""
    lacking = (main.columns.sure.keys() & KEYS) - {*joined.columns.sure, *joined.columns.withheld}
    inherited = [name for name in sorted(lacking) if joined.tables[0].has(main.columns.sure[name].way)]
    return replace(joined, columns=replace(joined.columns, withheld=[*joined.columns.withheld, *inherited]))


def _without(drafted: DraftedTable, variables: Collection[str]) -> DraftedTable:
    lines = [line for line in drafted.columns.lines if line.variable not in variables]
    withheld = [name for name in drafted.columns.withheld if name not in variables]
    return replace(drafted, columns=replace(drafted.columns, lines=lines, withheld=withheld))
