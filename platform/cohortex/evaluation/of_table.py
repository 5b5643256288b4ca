"""Evaluate a score in any table that has a row a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cohortex.dictionary import BUILT_IN, Variable
from cohortex.dictionary.variable import Kind
from cohortex.errors import SourceError
from cohortex.evaluation.analyse import analyse
from cohortex.evaluation.analysis import CONTINUOUS, Analysis, Ledger, Measure
from cohortex.evaluation.describe import describe
from cohortex.evaluation.groupings import labelled
from cohortex.evaluation.results import Results
from cohortex.formatting import listed
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.flow import Flow
from cohortex.tables.names import SUMMARY_ROW
from cohortex.tables.reader import Reader, find_tables
from cohortex.tables.source import TextOptions
from cohortex.tables.table import Table

_MOST_DESCRIBED_CATEGORIES = 8
_UNKNOWN = (7, 8, 9, 77, 88, 98, 99, 888, 999, 9999)
"""With the negative numbers, the usual codes for a missing answer."""


@dataclass(frozen=True)
class Request:
    """Which column is which."""

    score: str
    truth: str | None = None
    sd: str | None = None
    outcomes: Mapping[str, str] = field(default_factory=dict)
    """The family of each."""
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    covariates: Sequence[str] = ()
    subgroups: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        named = [self.score, self.truth, self.sd, *self.outcomes, *self.covariates, *self.subgroups]
        return list(dict.fromkeys(filter(None, named)))


def evaluate_table(
    path: Path, request: Request, settings: Evaluation, options: TextOptions, seed: int
) -> tuple[Ledger, list[str]]:
    """Return the results, and a sentence on each kind of cell or row that could not be read."""
    rows, unread = _read(path, request, options)
    people = rows.drop_nulls(request.score)
    if people.is_empty():
        raise SourceError(f"The column {request.score} of {path.name} holds no numbers.")

    measures = [_measure(people[name], family, request.levels.get(name)) for name, family in request.outcomes.items()]
    covariates = {name: people[name] for name in request.covariates}
    subgroups = {name: labelled(people[name]) for name in request.subgroups}
    analysis = Analysis(
        settings,
        people[request.score].cast(pl.Float64),
        _truth(people[request.truth]) if request.truth else None,
        sd=people[request.sd] if request.sd else None,
        subgroups=subgroups,
        outcomes=measures,
        graded=[measure for measure in measures if measure.family in CONTINUOUS],
        covariates=covariates,
        piecewise_covariates=covariates,
        association_covariates=covariates,
        interactions=subgroups,
        seed=seed,
    )
    is_positive = analysis.score >= analysis.threshold
    described = [
        variable for name in request.columns if name != request.score and (variable := _described(people[name]))
    ]
    renamed = people.rename(_key)
    results = Results(
        name="primary",
        label=request.truth or request.score,
        role="unknown",
        thresholds=list(settings.thresholds),
        flow=Flow(people=rows.height, left_out={}).without("no score", rows.height - people.height),
        description=describe(
            {"score-negative": renamed.filter(~is_positive), "score-positive": renamed.filter(is_positive)}, described
        ),
        notes=[
            "Whether the score was developed on these same people is not known. If it was, the figures are optimistic."
        ],
    )
    return analyse(analysis, results), unread


def _key(column: str, kind: str = "") -> str:
    """Return a name that a variable can bear, whatever the column is called."""
    return f"{kind}c{column.encode().hex()}"


def _read(path: Path, request: Request, options: TextOptions) -> tuple[pl.DataFrame, list[str]]:
    """Read each column as numbers, as yes and no, and as text, and keep the reading that its role and cells suit."""
    (path,) = find_tables([path])[:1]
    table = Reader(path.parent, options=options).open(path, request.score)
    if absent := [table.lacking(name) for name in request.columns if not table.has(name)]:
        raise SourceError(f"{table.file} has no column {', '.join(absent)}.")
    kinds: tuple[Kind, ...] = ("number", "boolean", "text")
    records = table.records(
        {Variable(_key(name, kind), name, kind=kind): name for name in request.columns for kind in kinds}
    )
    records = records.set_aside(pl.col("row").is_in(_summary_rows(table)), "a row of totals")

    _require_a_row_a_person(table, records.frame.drop_nulls(_key(request.score, "number"))["row"])

    numeric = {request.score, request.sd, *(name for name, family in request.outcomes.items() if family in CONTINUOUS)}
    chosen = {}
    for name in request.columns:
        numbers, truths, text = (records.frame[_key(name, kind)] for kind in kinds)
        if name in numeric or (numbers.count() * 2 > text.count() and numbers.count() >= truths.count()):
            chosen[name] = numbers
        else:
            chosen[name] = truths if truths.count() * 2 > text.count() and name not in request.levels else text

    names = {column.name: name for name, column in chosen.items()}
    found = records.findings.filter(pl.col("variable").is_null() | pl.col("variable").is_in(list(names)))
    unread = [
        f"{names.get(variable, 'Rows')}: {count:,} left out ({reason}); the first is row {first}."
        for variable, reason, count, first in found.group_by("variable", "reason", maintain_order=True)
        .agg(pl.len(), pl.min("row"))
        .rows()
    ]
    return pl.DataFrame(chosen), unread


def _require_a_row_a_person(table: Table, scored_rows: pl.Series) -> None:
    """Refuse a table of visits, such as an export of `scores`, whose intervals would be too narrow."""
    if not table.has("participant_id"):
        return
    keys = {Variable(name, name, kind="text"): name for name in ("cohort", "participant_id") if table.has(name)}
    people = table.records(keys).frame.filter(pl.col("row").is_in(scored_rows.implode())).drop_nulls("participant_id")
    if (repeated := people.filter(people.drop("file", "row").is_duplicated())["row"]).len():
        raise SourceError(
            f"In {table.file}, {len(repeated):,} scored rows share their participant_id with another; the first is row "
            f"{repeated[0]}. A person counts once, so keep one row for each, such as their first visit."
        )


def _summary_rows(table: Table) -> list[int]:
    """Return the rows at the foot whose first cell says "Total" or the like, and is nobody else's value."""
    try:
        rows = table.records({Variable("label", "label", kind="text"): next(filter(None, table.columns))}).frame
    except SourceError:
        # The first column need not be readable, as with names in another encoding.
        return []
    is_summary = (pl.col("label").str.contains(SUMMARY_ROW) & pl.col("label").is_unique()).fill_null(False)
    return rows.drop_nulls("label").filter((~is_summary).cum_sum(reverse=True) == 0)["row"].to_list()


def _truth(values: pl.Series) -> pl.Series:
    distinct = set(values.drop_nulls())
    if not distinct:
        raise SourceError(f"The column {values.name} is empty for everyone who has a score.")
    if distinct <= {0, 1}:
        return values.cast(pl.Boolean)
    if {0, 1} <= distinct and all(value < 0 or value in _UNKNOWN for value in distinct - {0, 1}) and len(distinct) <= 4:
        raise SourceError(
            f"{values.name} holds {listed(f'{value:g}' for value in sorted(distinct - {0, 1}))} beside 0 and 1. "
            "If that means unknown, empty those cells."
        )
    if not values.dtype.is_numeric() or len(distinct) <= 2:
        raise SourceError(
            f"Which values of {values.name} are cases? Write it as 0 and 1, no and yes, or false and true."
        )
    return values


def _measure(values: pl.Series, family: str, levels: Sequence[str] | None) -> Measure:
    known = BUILT_IN.get(values.name)
    order = tuple(levels or (map(str, known.categories) if known else ())) if values.dtype == pl.String else ()
    if values.dtype == pl.String and not order:
        raise SourceError(
            f"{values.name} is text. Give its order, from lowest to highest: --levels {values.name}=A,B,C"
        )
    if levels and values.dtype.is_numeric():
        values, order = values.cast(pl.String).str.strip_suffix(".0"), tuple(levels)
    return Measure(values.name, values.name, values, family, levels=order or None)


def _described(values: pl.Series) -> Variable | None:
    name = _key(values.name)
    if values.dtype != pl.String:
        return Variable(name, values.name, kind="boolean" if values.dtype == pl.Boolean else "number")
    categories = tuple(values.drop_nulls().unique().sort())
    return (
        Variable(name, values.name, kind="category", categories=categories)
        if len(categories) <= _MOST_DESCRIBED_CATEGORIES
        else None
    )
