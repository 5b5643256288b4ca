"""The stored rows of one evaluation, as a report may show them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt
import polars as pl
from pydantic import BaseModel

from cohortex.analysis.evaluated import EVERYONE
from cohortex.analysis.rows import ResultTable
from cohortex.dictionary.output import Output
from cohortex.disclosure.control import Disclosure, Shown
from cohortex.disclosure.groups import Count
from cohortex.presentation.formatting import interval
from cohortex.presentation.labels import Labels
from cohortex.presentation.sections import DataTable
from cohortex.wording import in_years

StoredRow = dict[str, Any]
"""A row by its columns. Its `n` is a `Shown`, and its figures are None where `reason` says why."""


class Scope(BaseModel):
    """What an evaluation was of."""

    name: str
    label: str
    """What reports call its reference."""
    role: str
    output: Output
    thresholds: list[float]
    included: Count
    score_title: str = "Score"
    """What reports call the score."""
    simulated: bool = False
    """Whether the people, or those whom the model was trained on, are invented."""

    @property
    def is_primary(self) -> bool:
        return self.name == "primary"


class Points(NamedTuple):
    """The points of a curve that may be drawn. A bound that was not given is NaN."""

    x: npt.NDArray[np.float64]
    y: npt.NDArray[np.float64]
    lower: npt.NDArray[np.float64]
    upper: npt.NDArray[np.float64]
    labels: list[str | None]


@dataclass(frozen=True, eq=False)
class _PublishedTables(Mapping[str, Sequence[StoredRow]]):
    """Tables whose rows are made when they are first read. Curves are most of the rows, and only a page reads them."""

    stored: Mapping[str, pl.DataFrame]
    figures: Mapping[str, Sequence[str]]
    """Each table's name, with the columns that disclosure control may withhold."""
    disclosure: Disclosure
    where: Mapping[str, str]
    _made: dict[str, Sequence[StoredRow]] = field(default_factory=dict, init=False)

    def __getitem__(self, name: str) -> Sequence[StoredRow]:
        if name not in self._made:
            figures = self.figures[name]
            self._made[name] = self.disclosure.rows(self.stored[name].filter(**self.where), figures)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.figures)

    def __len__(self) -> int:
        return len(self.figures)


@dataclass(frozen=True)
class Results:
    """What was stored for one evaluation in one cohort, after disclosure control. An analysis gets its own rows."""

    cohort: str
    scope: Scope
    people: Shown
    """How many were evaluated."""
    tables: _PublishedTables
    labels: Labels = field(default_factory=Labels)
    """The reader's words for names and formulas."""

    @classmethod
    def published(
        cls,
        cohort: str,
        scope: Scope,
        stored: Mapping[str, pl.DataFrame],
        tables: Mapping[str, ResultTable],
        disclosure: Disclosure,
    ) -> Self:
        """Pass an evaluation's stored rows through disclosure control."""
        figures = {name: list(table.figures) for name, table in tables.items() if name in stored}
        rows = _PublishedTables(stored, figures, disclosure, {"evaluation": scope.name})
        return cls(cohort, scope, disclosure.count(scope.included), rows)

    def of(self, analysis: str) -> Self:
        """Keep the rows of one analysis."""
        return replace(self, tables=replace(self.tables, where={**self.tables.where, "analysis": analysis}))

    def __bool__(self) -> bool:
        return any(self.tables.values())

    @property
    def is_primary(self) -> bool:
        return self.scope.is_primary

    @property
    def title(self) -> str:
        return self.cohort if self.is_primary else f"{self.cohort}, {self.labels.of(self.scope.name)}"

    @property
    def subgroups(self) -> list[str]:
        return list(dict.fromkeys(row["subgroup"] for row in self.rows("metrics") if row["subgroup"] != EVERYONE))

    def subgroup_label(self, subgroup: str) -> str:
        """Return a subgroup, such as `sex=female`, in the reader's words."""
        if subgroup == EVERYONE:
            return "Everyone"
        condition, _, answer = subgroup.rpartition("=")
        if answer in ("yes", "no") and re.search(r"[<>=(]| (IN|IS|AND|OR|BETWEEN) |^NOT ", condition, re.IGNORECASE):
            return self.labels.heading(condition if answer == "yes" else f"NOT ({condition})")
        # Both a grouping's formula and its level can hold an equals sign of their own.
        grouping, level = re.split(r"(?<=[^<>!= ])=(?! )|$", subgroup, maxsplit=1)
        return f"{self.labels.heading(grouping)}: {self.labels.category(level)}"

    def rows(self, table: str, **where: Any) -> list[StoredRow]:
        """Return the rows of a table that have these values."""
        rows = list(self.tables.get(table, ()))
        for name, value in where.items():
            rows = [row for row in rows if row[name] == value]
        return rows

    def metric(
        self, name: str, subgroup: str = EVERYONE, threshold: float | None = None, horizon: float | None = None
    ) -> StoredRow | None:
        """Return a row of `metrics`. One that has a threshold is given at the first, unless another is named.

        One that has a horizon is given only when that is named.
        """
        at = self.scope.thresholds[0] if threshold is None else threshold
        return self._metrics.get((name, subgroup, None, horizon)) or self._metrics.get((name, subgroup, at, horizon))

    def effect(self, outcome: str, family: str, term: str) -> StoredRow | None:
        return self._effects.get((outcome, family, term))

    def count(self, name: str, part: str = "", level: str = "", subgroup: str = EVERYONE) -> Shown | None:
        return next(
            (row["n"] for row in self.rows("counts", name=name, part=part, level=level, subgroup=subgroup)), None
        )

    def curves(self, figure: str, panel: str = "") -> dict[str, Points]:
        """Return each series of a figure that has any point left to draw."""
        return self._curves.get((figure, panel), {})

    def detail(self, name: str) -> Any:
        return next((json.loads(row["text"]) for row in self.rows("notes", kind="detail", name=name)), None)

    def notes(self, kind: str) -> list[str]:
        """Return the text of each `method` or each `caution`."""
        return list(dict.fromkeys(row["text"] for row in self.rows("notes", kind=kind)))

    @cached_property
    def _metrics(self) -> dict[tuple[str, str, float | None, float | None], StoredRow]:
        return {(row["metric"], row["subgroup"], row["threshold"], row["horizon"]): row for row in self.rows("metrics")}

    @cached_property
    def _effects(self) -> dict[tuple[str, str, str], StoredRow]:
        return {(row["outcome"], row["family"], row["term"]): row for row in self.rows("effects")}

    @cached_property
    def _curves(self) -> dict[tuple[str, str], dict[str, Points]]:
        grouped: dict[tuple[str, str], dict[str, list[StoredRow]]] = {}
        for row in self.rows("curves"):
            if row["y"] is not None:
                grouped.setdefault((row["figure"], row["panel"]), {}).setdefault(row["series"], []).append(row)
        return {place: {name: _points(rows) for name, rows in series.items()} for place, series in grouped.items()}


def _points(rows: Sequence[StoredRow]) -> Points:
    x, y, lower, upper = (np.array([row[name] for row in rows], float) for name in ("x", "y", "lower", "upper"))
    return Points(x, y, lower, upper, [row["label"] for row in rows])


def metrics_table(
    name: str, results: Sequence[Results], caption: str = "With 95% intervals.", title: str = ""
) -> DataTable:
    """Return a table of every row of `metrics`, for a section that needs no more."""
    rows = [
        [
            each.title,
            each.subgroup_label(row["subgroup"]),
            _metric_label(row, each.labels),
            str(row["n"]),
            interval(row, None),
        ]
        for each in results
        for row in each.rows("metrics")
    ]
    return DataTable(name, ["Cohort", "Group", "Measure", "n", "Estimate"], rows, caption, labels=3, title=title)


def _metric_label(row: StoredRow, labels: Labels) -> str:
    threshold = "" if row["threshold"] is None else f" at {row['threshold']:g}"
    horizon = "" if row["horizon"] is None else f" by {in_years(row['horizon'])}"
    return labels.heading(row["metric"]) + threshold + horizon
