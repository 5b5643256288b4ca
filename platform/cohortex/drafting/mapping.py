"""Draft the mapping of a table from its headers and its values together."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from cohortex.dictionary import Variable
from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.drafting.categories import category_line, cause_line
from cohortex.drafting.choice import Candidate, choose
from cohortex.drafting.dates import date_line, shared_order
from cohortex.drafting.lines import ENOUGH, Cells, DraftedColumns, Line, share
from cohortex.drafting.measurements import measurement_line, pressure_lines
from cohortex.drafting.people import id_lines, may_be_id, pasted_from, repeats
from cohortex.errors import SourceError
from cohortex.harmonise.brain_columns import BrainColumns
from cohortex.tables.codes import is_number
from cohortex.tables.column import as_columns, column
from cohortex.tables.hints import Basis, Hint, Hints
from cohortex.tables.names import Header
from cohortex.tables.numbers import NumberReader
from cohortex.tables.reader import Reader
from cohortex.tables.table import Table
from cohortex.wording import counted, preview, words_of

_BLOOD_PRESSURE = re.compile(r"(bp|blood pressure|blutdruck)( mm ?hg)?")
_OCCASIONS = ("visit_id", "date", "follow_up_years")
_OF_SOMEONE_ELSE = re.compile(r"(?i)\b(informant|carer|caregiver|partner|spouse|mother|father|relative|family)")


def draft_columns(tables: Sequence[Table], reader: Reader, known_ids: Collection[str] = ()) -> DraftedColumns:
    """Draft one mapping for a table, or for several that are to be stacked.

    Parameters
    ----------
    known_ids : collection of str, optional
        The ids in the cohort's other files. A column that holds them is preferred as `participant_id`.
    """
    first = tables[0]
    brain = BrainColumns.of(first, reader).measures
    features = {name: ways for name, ways in brain.items() if name != "etiv"}
    read_by_name = {name for ways in features.values() for way in as_columns(ways) for name in way.column}
    header = Header(first.columns)
    # In FreeSurfer's own tables, a feature that is not read by name is another atlas's or surface's.
    ruled_out = set(BRAIN_FEATURES) if BrainColumns.are_in(header) else set()
    matcher = Hints(variable for name, variable in reader.dictionary.readable.items() if name not in ruled_out)
    names = [name for name in first.columns if len(header.positions(name)) == 1 and name not in read_by_name]
    hints = {name: _hints(name, first.annotation(name).title, header, matcher) for name in names}
    wanted = [name for at, name in enumerate(names) if hints[name] or may_be_id(name, at) or _is_blood_pressure(name)]
    columns = _cells(tables, wanted, reader)

    person, *of_same_column = id_lines(columns, hints, set(known_ids))
    candidates = list(_candidates([cells for cells in columns if cells.name not in person.columns], hints, reader))
    candidates += [Candidate(line, Hint(line.variable, Basis.LOOSE)) for line in of_same_column]
    if second_id := pasted_from(columns, hints, person):
        doubt = f"whose values these are, since the column {second_id} has the people in another order"
        pasted = set(names[names.index(second_id) :])
        candidates = [
            Candidate(line if pasted.isdisjoint(line.columns) else line.doubted(doubt), hint)
            for line, hint in candidates
        ]
    lines = [person, *choose(candidates, person.values, reader.dictionary)]
    draft = DraftedColumns(_with_visits_by_age(_with_cause(lines, columns)))

    remarks = [f"Read by name, with no line: {counted(len(features), 'brain measure')}."] if features else []
    withheld = [name for name in first.named_as_variables() if _would_mislead(name, draft, columns, header)]
    mentioned = {*read_by_name, *(name for line in draft.lines for name in line.columns), ""}
    if unmapped := [name for name in first.columns if name not in mentioned]:
        remarks.append(f"Not mapped: {preview(unmapped, 12)}.")
    if repeats(person.values) and draft.sure.keys().isdisjoint(_OCCASIONS):
        remarks.append("Some people have several rows. Map visit_id or date to tell them apart.")
    return replace(draft, withheld=withheld, remarks=remarks)


def _hints(name: str, title: str, header: Header, matcher: Hints) -> list[Hint]:
    """Go by a column's name, or else by the title that a statistics file gives it."""
    hints = matcher.candidates(name) or matcher.candidates(title)
    is_last_item = header.is_item(name) and matcher.candidates(name) and not any(hint.occasion for hint in hints)
    if is_last_item or _OF_SOMEONE_ELSE.search(title):
        return [hint._replace(basis=Basis.DOUBTFUL) for hint in hints]
    return hints


def _is_blood_pressure(name: str) -> bool:
    return bool(_BLOOD_PRESSURE.fullmatch(" ".join(words_of(name))))


def _cells(tables: Sequence[Table], names: Sequence[str], reader: Reader) -> list[Cells]:
    if not names:
        return []
    frame = pl.concat(
        (table.as_written([name for name in names if table.has(name)]) for table in tables), how="diagonal"
    )
    numbers = NumberReader(tables[0].file, reader.options.decimal, frame.get_columns, ",")
    columns = [Cells(text, tables[0].annotation(text.name), numbers.read) for text in frame]
    return [cells for cells in columns if cells.filled.count()]


def _candidates(columns: Sequence[Cells], hints: Mapping[str, Sequence[Hint]], reader: Reader) -> Iterator[Candidate]:
    offered = [(cells, hint, reader.dictionary[hint.variable]) for cells in columns for hint in hints[cells.name]]
    order = shared_order(cells for cells, _, variable in offered if variable.kind == "date")
    settled: set[str] = set()
    for cells, hint, variable in offered:
        if cells.name in settled and hint.basis is not Basis.NAME and variable.kind != "date":
            continue
        try:
            line = _line(cells, hint, variable, order)
        except SourceError as error:
            line = Line(variable.name, column(cells.name), f"this first: {str(error).rstrip('.')}")
        if line and cells.text.str.contains("\ufffd", literal=True).any():
            line = Line(variable.name, column(cells.name), "the file's encoding, and set `encoding` for this cohort")
        if line:
            settled |= {cells.name} if hint.basis is Basis.NAME and not line.doubt else set()
            yield Candidate(line, hint)
    for cells in columns:
        if _is_blood_pressure(cells.name):
            yield from (Candidate(line, Hint(line.variable, Basis.LOOSE)) for line in pressure_lines(cells))


def _line(cells: Cells, hint: Hint, variable: Variable, order_of_dates: str | None) -> Line | None:
    if variable.name == "participant_id":
        return None
    if variable.is_numeric:
        return measurement_line(cells, hint, variable)
    if variable.kind in ("boolean", "category"):
        return category_line(cells, hint, variable)
    if variable.kind == "date":
        # A column named "Visit" holds dates only if it plainly does, and not if its numbers could count days.
        if hint.basis is Basis.LOOSE and share(cells.filled.str.contains(r"^\d+[-/.]\w+[-/.]\d+")) < 0.5:
            return None
        return date_line(cells, hint, variable, order_of_dates)
    return Line(variable.name, column(cells.name), values=cells.filled)


def _with_cause(lines: list[Line], columns: Sequence[Cells]) -> list[Line]:
    sure = DraftedColumns(lines).sure
    if "diagnosis" not in sure or any(line.variable == "cause" for line in lines):
        return lines
    diagnosis = sure["diagnosis"]
    cause = cause_line(diagnosis, next(cells for cells in columns if cells.name in diagnosis.columns))
    after = lines.index(diagnosis) + 1
    return [*lines[:after], cause, *lines[after:]] if cause else lines


def _with_visits_by_age(lines: list[Line]) -> list[Line]:
    """Let the age name the visits, where it is all that tells a person's rows apart."""
    sure = DraftedColumns(lines).sure
    person = sure["participant_id"].values
    if "age" not in sure or not repeats(person) or not sure.keys().isdisjoint(_OCCASIONS):
        return lines
    if share(pl.DataFrame({"person": person, "age": sure["age"].values}).is_unique()) < ENOUGH:
        return lines
    note = "nothing else tells a person's visits apart"
    return [*lines, Line("visit_id", column(*sure["age"].columns), note=note, values=sure["age"].values)]


def _would_mislead(variable: str, draft: DraftedColumns, columns: Sequence[Cells], header: Header) -> bool:
    """Tell whether a column that is read for its name alone could give wrong values, or stop the run."""
    if variable in draft.sure:
        return False
    if len(header.positions(variable)) > 1:
        return True
    name = header.names[header.positions(variable)[0]]
    cells = next((cells for cells in columns if cells.name == name), None)
    # Bare numbers are no sex or diagnosis to the reader either, which reports them until they are given codes.
    is_reported = cells and variable in ("sex", "diagnosis") and not cells.annotation.labels
    return cells is not None and not (is_reported and all(map(is_number, cells.filled.drop_nulls().unique())))
