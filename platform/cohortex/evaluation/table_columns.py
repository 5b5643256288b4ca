"""Read the columns that `evaluate` is given, each as its role and its cells suit."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from cohortex.dictionary import Variable
from cohortex.errors import SourceError
from cohortex.presentation.formatting import FEWEST_PEOPLE, listed
from cohortex.tables.codes import is_number
from cohortex.tables.files import one_table
from cohortex.tables.hints import Hints
from cohortex.tables.names import Header
from cohortex.tables.reader import Reader
from cohortex.tables.source import TextOptions
from cohortex.tables.table import Table

_CONTINUOUS = ("gaussian_by_group", "gaussian", "student", "skew_normal")
_MOST_CODES = 12
_UNKNOWN = (7, 8, 9, 77, 88, 98, 99, 888, 999, 9999)
"""With the negative numbers, the usual codes for a missing answer."""
_UNAFFECTED = re.compile(
    r"^([\d\W]*)(no|not|non|without|never|absent|negative|controls?|healthy|normal|unimpaired|cn|cu|hc)\b"
    r"(?![ -]*(healthy|normal|control))|^non(demented|impaired)|\bcognitively (normal|unimpaired|healthy)|-free$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Request:
    """Which column is which, and any thresholds that were given for the score."""

    score: str
    truth: str | None = None
    sd: str | None = None
    outcomes: Mapping[str, str] = field(default_factory=dict)
    """The family of each."""
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    covariates: Sequence[str] = ()
    subgroups: Sequence[str] = ()
    against: Sequence[str] = ()
    person: str | None = None
    """The column of ids, if it is not `participant_id`."""
    time: str | None = None
    event: str | None = None
    thresholds: Sequence[float] = ()

    @property
    def columns(self) -> list[str]:
        named = [
            self.score,
            self.truth,
            self.sd,
            *self.outcomes,
            *self.covariates,
            *self.subgroups,
            *self.against,
            self.time,
            self.event,
        ]
        return list(dict.fromkeys(filter(None, named)))


class Unread(NamedTuple):
    column: str
    reason: str
    cells: int
    first_row: int

    def __str__(self) -> str:
        return f"{self.column}: {self.cells:,} left out ({self.reason}); the first is row {self.first_row}."


class Columns(NamedTuple):
    values: pl.DataFrame
    row_numbers: pl.Series
    """Where each row stands in the file."""
    unread: list[Unread]


def variable_name(column: str, kind: str = "") -> str:
    """Return a name that a variable can bear, whatever the column is called."""
    return f"{kind}c{column.encode().hex()}"


@dataclass(frozen=True)
class ScoreTable:
    """A table with a score and a row a person."""

    table: Table
    request: Request

    @classmethod
    def open(cls, path: Path, request: Request, options: TextOptions) -> Self:
        opened = cls(_open(one_table(path), request.score, options), request)
        opened._require([*request.columns, *filter(None, [request.person])])
        return opened

    def has(self, name: str) -> bool:
        return self.table.has(name)

    def column_of(self, variable: Variable) -> str | None:
        """Return the column that has a variable's name, or else the only one that has another usual name for it."""
        if self.has(variable.name):
            return variable.name
        hints, header = Hints([variable]), Header(self.table.columns)
        named = [column for column in self.table.columns if hints.for_column(column, header)]
        return named[0] if len(named) == 1 else None

    def read(self, columns: Sequence[str]) -> Columns:
        """Read each column as numbers, as yes and no, and as text, and keep the reading that suits it."""
        table, request = self.table, self.request
        self._require(columns)
        mapping = {variable: name for name in columns for variable in self._readings(name)}
        records = table.records(mapping)
        records = records.set_aside(pl.col("row").is_in(self._rows_of_totals.implode()), "a row of totals")

        chosen = {}
        for name in columns:
            numbers, *others = (records.frame[variable.name] for variable in self._readings(name))
            chosen[name] = _reading(request, name, table.has_labels(name), numbers, *others) if others else numbers
        names = {column.name: name for name, column in chosen.items()}
        found = records.findings.filter(pl.col("variable").is_null() | pl.col("variable").is_in(list(names)))
        counts = found.group_by("variable", "reason", maintain_order=True).agg(pl.len(), pl.min("row"))
        unread = [Unread(names.get(variable, "Rows"), *rest) for variable, *rest in counts.rows()]
        return Columns(pl.DataFrame(chosen), records.frame["row"], unread)

    def require_a_row_a_person(self, scored_rows: pl.Series) -> None:
        """Refuse a table of visits, such as an export of `scores`, whose intervals would be too narrow."""
        table, person = self.table, self.request.person or "participant_id"
        if not table.has(person):
            return
        columns = {"cohort": "cohort", "participant_id": person}
        keys = {Variable(name, name, kind="text"): column for name, column in columns.items() if table.has(column)}
        scored = table.records(keys).frame.filter(pl.col("row").is_in(scored_rows.implode()))
        people = scored.drop_nulls("participant_id")
        if (repeated := people.filter(people.drop("file", "row").is_duplicated())["row"]).len():
            raise SourceError(
                f"In {table.file}, {len(repeated):,} scored rows share their {person} with another; the first is row "
                f"{repeated[0]}. A person counts once, so keep one row for each, such as their first visit."
            )

    def _readings(self, name: str) -> list[Variable]:
        """Return a variable for each way of reading a column, in the order in which `_reading` takes them."""
        request = self.request
        as_number = Variable(variable_name(name, "number"), name, kind="number")
        if name in (request.score, request.sd, request.time) or request.outcomes.get(name) in _CONTINUOUS:
            return [as_number]
        return [
            as_number,
            Variable(variable_name(name, "boolean"), name, kind="boolean"),
            Variable(variable_name(name, "text"), name, kind="text"),
            Variable(variable_name(name, "word"), name, kind="text", spellings={"none": "None", "-": "-"}),
        ]

    @cached_property
    def _rows_of_totals(self) -> pl.Series:
        return self.table.rows_of_totals()

    def _require(self, columns: Sequence[str]) -> None:
        if absent := [self.table.lacking(name) for name in columns if not self.table.has(name)]:
            raise SourceError(f"{self.table.file} has no column {', '.join(absent)}.")


def _open(path: Path, score: str, options: TextOptions) -> Table:
    try:
        return Reader(path.parent, options=options).open(path, score)
    except SourceError:
        unsigned = score.lstrip("-\u2212 ")
        if unsigned == score:
            raise
    table = Reader(path.parent, options=options).open(path, unsigned)
    raise SourceError(f"{table.file} has no column '{score}'. If low is worse, give --score {unsigned} --low-is-worse.")


def _reading(
    request: Request,
    name: str,
    has_labels: bool,
    numbers: pl.Series,
    truths: pl.Series,
    text: pl.Series,
    words: pl.Series,
) -> pl.Series:
    """Choose how to read a column. Categories that merely look like numbers or answers, as 3A or F do, stay text."""
    if name == request.event:
        return _event_reading(has_labels, numbers, words)
    levels = request.levels.get(name, ())
    is_graded = name == request.truth or name in request.outcomes
    if has_labels and _are_named_groups(words):
        return _labelled_reading(name, numbers, truths, words, levels, is_graded)
    if numbers.count() == text.count():
        return numbers

    def fits(reading: pl.Series) -> bool:
        strays = text.count() - reading.count()
        return strays < reading.count() and (is_graded or strays < FEWEST_PEOPLE)

    is_measurement = numbers.count() * 2 > text.count() and numbers.n_unique() > _MOST_CODES
    if numbers.count() >= truths.count() and (is_measurement or fits(numbers)):
        return numbers
    if not levels and (truths.count() == text.count() or (fits(truths) and truths.drop_nulls().n_unique() == 2)):
        return truths
    # None and - are blanks, unless they are levels or go with Mild or +.
    meant = levels or ["None"] * ((words == "None").sum() >= FEWEST_PEOPLE) + ["-"] * (words == "+").any()
    is_meant = words.str.to_lowercase().is_in([word.lower() for word in meant])
    return _in_one_spelling(words.zip_with(is_meant, text), levels)


def _event_reading(has_labels: bool, codes: pl.Series, words: pl.Series) -> pl.Series:
    """Read how follow-up ended. Labels say what their numbers mean, and a dash is a blank."""
    if not has_labels and codes.count() == words.count():
        return codes
    return words.replace("-", None)


def _are_named_groups(shown: pl.Series) -> bool:
    """Tell labels that name groups from those that only mark the ends of a scale."""
    distinct = shown.drop_nulls().unique()
    unnamed = distinct.cast(pl.Float64, strict=False).count()
    return unnamed < len(distinct) and (not unnamed or len(distinct) == 2)


def _labelled_reading(
    name: str, codes: pl.Series, truths: pl.Series, labels: pl.Series, levels: Sequence[str], is_graded: bool
) -> pl.Series:
    """Read a column whose numbers all have labels in words. The numbers then give at most an order."""
    if levels:
        return codes if all(map(is_number, levels)) else _in_one_spelling(labels, levels)
    if truths.count() == labels.count():
        return truths
    distinct = labels.drop_nulls().unique().sort().to_list()
    if not is_graded:
        return labels
    if len(distinct) > 2:
        return codes
    unaffected = [label for label in distinct if _UNAFFECTED.search(label)]
    if len(unaffected) != 1:
        raise SourceError(
            f"Which values of {name} are cases? Its labels are {listed(distinct)}. Label them as no and yes."
        )
    return labels.ne(pl.Series(unaffected)).alias(truths.name)


def _in_one_spelling(text: pl.Series, levels: Sequence[str]) -> pl.Series:
    """Make one category of Low, low and "low.", spelt as its level is, or else as most cells are."""
    rarest_first = text.drop_nulls().value_counts(name="cells").sort("cells", text.name)[text.name]
    spellings = {_plainly(each): each for each in (*rarest_first, *levels)}
    # Where case is all that differs, as in AA, Aa and aa, it is meant.
    return text.replace({each: spellings[_plainly(each)] for each in rarest_first}) if len(spellings) > 1 else text


def _plainly(category: str) -> str:
    return unicodedata.normalize("NFKC", category).casefold().removesuffix(".")


def as_truth(values: pl.Series) -> pl.Series:
    distinct = set(values.drop_nulls())
    if not distinct:
        raise SourceError(f"The column {values.name} is empty for everyone who has a score.")
    if distinct <= {0, 1}:
        return values.cast(pl.Boolean)
    if (
        {0, 1} <= distinct
        and len(distinct) <= 5
        and _are_strays(values.filter(~values.is_in([0.0, 1.0])), values.count())
    ):
        raise SourceError(
            f"{values.name} holds {listed(f'{value:g}' for value in sorted(distinct - {0, 1}))} beside 0 and 1. "
            "Empty the cells that mean unknown, and delete any row of averages."
        )
    if not values.dtype.is_numeric() or len(distinct) <= 2:
        raise SourceError(
            f"Which values of {values.name} are cases? Write it as 0 and 1, no and yes, or false and true."
        )
    return values


def _are_strays(others: pl.Series, people: int) -> bool:
    """Tell codes for "unknown", and the odd row of averages, from the values of a truth that is a number."""
    return all(value < 0 or value in _UNKNOWN for value in others) or len(others) <= min(3, people // 10)
