"""Find the column that says whose each row is."""

from collections.abc import Mapping, Sequence

import polars as pl

from cohortex.drafting.lines import ENOUGH, Cells, Line, share
from cohortex.tables.column import Column, column
from cohortex.tables.hints import Basis, Hint
from cohortex.wording import words_of

# The name of a session or a scan, such as P01_MR2 or sub-01_ses-2.
_OCCASION = r"(?i:MRI?|ses-?|visit|v|tp)\d+"
_PERSON, _VISIT = rf"^(.+?)[_-]{_OCCASION}(?:$|[_.])", rf"^.+?[_-]({_OCCASION})(?:$|[_.])"
_USUAL_ROWS_EACH, _MOST_ROWS_EACH = 7, 40
_OF_SOMETHING_ELSE = {
    *("visit", "session", "scan", "image", "site", "family", "household", "informant", "partner", "carer"),
    *("caregiver", "rater", "clinician", "doctor", "gp", "encounter", "appointment", "event", "batch"),
}


def may_be_id(name: str, position: int) -> bool:
    """Tell whether a column is worth a look as the id, though its name is not a known one."""
    words = words_of(name)
    return (position == 0 or words[-1:] == ["id"]) and _OF_SOMETHING_ELSE.isdisjoint(words)


def id_lines(columns: Sequence[Cells], hints: Mapping[str, Sequence[Hint]], known: set[str]) -> list[Line]:
    """Return the line of `participant_id`, followed by that of `visit_id` if the same column gives it.

    `known` holds the ids of the cohort's other files, if there are any.
    """
    ranked = [
        (rank, _lines(cells))
        for position, cells in enumerate(columns)
        if (rank := _rank(cells, hints[cells.name], is_first=position == 0)) is not None
    ]
    if not ranked:
        note = "no column looks like an id. If one is, or if people have several rows, name it here"
        return [Line("participant_id", Column(row_number=True), note=note)]

    def order(candidate: tuple[int, list[Line]]) -> tuple[bool, bool, bool, int, int]:
        # Of a row's own number and a person's id, the id is the one that repeats, but not as a study's name would.
        rank, (person, *_) = candidate
        is_known = share(person.values.is_in(list(known))) > 0.5
        distinct = person.values.drop_nulls().n_unique() + person.values.null_count()
        is_group = distinct == 1 or len(person.values) > _USUAL_ROWS_EACH * distinct
        names_people = rank <= Basis.LOOSE
        return not is_known, not names_people, is_group, distinct if names_people else -distinct, rank

    fullest = max(lines[0].values.count() for _, lines in ranked)
    filled = [(rank, lines) for rank, lines in ranked if lines[0].values.count() >= ENOUGH * fullest]
    return min(filled, key=order)[1]


def pasted_from(columns: Sequence[Cells], hints: Mapping[str, Sequence[Hint]], person: Line) -> str | None:
    """Return a later id column that has the same people in another order, as a table pasted alongside would."""
    names = [cells.name for cells in columns]
    for cells in columns[names.index(person.columns[0]) + 1 :] if person.columns else ():
        if any(hint.variable == person.variable for hint in hints[cells.name]):
            ids = _lines(cells)[0].values
            if share(ids.is_in(person.values.implode())) > ENOUGH and share(ids == person.values) < 0.5:
                return cells.name
    return None


def _rank(cells: Cells, hints: Sequence[Hint], *, is_first: bool) -> int | None:
    """Return how surely a column is the id, from 0 downwards, or None if it cannot be."""
    ids = cells.filled.drop_nulls()
    distinct = ids.n_unique()
    if ids.is_empty() or distinct * _MOST_ROWS_EACH < len(ids):
        return None
    basis = next((hint.basis for hint in hints if hint.variable == "participant_id" and not hint.occasion), None)
    if basis is Basis.NAME:
        return basis
    if distinct < min(len(ids), 3) or share(ids.str.contains(r"\d")) < ENOUGH:
        return None
    if basis is not None:
        return basis
    if hints or not may_be_id(cells.name, 0 if is_first else 1):
        return None
    if words_of(cells.name)[-1:] == ["id"]:
        return Basis.TOPIC if is_first or distinct == len(ids) else None
    are_codes = share(ids.str.contains(r"^\p{L}\S*\d\S*$")) > ENOUGH and 10 * distinct > len(ids)
    return Basis.DOUBTFUL if are_codes else None


def _lines(cells: Cells) -> list[Line]:
    ids = cells.filled
    if not ids.str.contains(_PERSON).all():
        return [Line("participant_id", column(cells.name), values=ids)]
    note = "the cells name a person and an occasion"
    return [
        Line(variable, column(cells.name, pattern=pattern), note=note, values=ids.str.extract(pattern))
        for variable, pattern in (("participant_id", _PERSON), ("visit_id", _VISIT))
    ]


def repeats(person: pl.Series) -> bool:
    """Tell whether anyone has several rows."""
    return person.drop_nulls().is_duplicated().any()
