"""The rows that an analysis gives, and the tables that they go into."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from cohortex.analysis.evaluated import Evaluated
from cohortex.disclosure.control import AUDIT_COLUMNS
from cohortex.disclosure.groups import Factor, Priority

if TYPE_CHECKING:
    from cohortex.stats import Estimate

_TEXT, _NUMBER = pl.String(), pl.Float64()


@dataclass(frozen=True)
class ResultTable:
    """A table of results in the store.

    Parameters
    ----------
    name : str
    labels : mapping
        The columns that say what a row is about, with their types.
    figures : mapping
        The columns that are computed from people. A report withholds them where they would give away a small count.
    first : sequence of str, optional
        Columns to put first, in this order.
    """

    name: str
    labels: Mapping[str, pl.DataType]
    figures: Mapping[str, pl.DataType] = field(default_factory=dict)
    first: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise ValueError(f"a table's name takes lower-case letters, digits and underscores, not '{self.name}'")
        if taken := {*self.labels, *self.figures} & {"model", "cohort", "evaluation", "analysis", *AUDIT_COLUMNS}:
            raise ValueError(f"the store fills the column '{min(taken)}' itself, so {self.name} cannot have one")

    @property
    def schema(self) -> pl.Schema:
        """All its columns: also `evaluation`, the number of people `n`, a `reason` for having no figure, and more."""
        common = {"n": pl.Int64(), "reason": _TEXT, "subgroup": _TEXT, "role": _TEXT, "analysis": _TEXT}
        own = {"evaluation": _TEXT, **self.labels, **self.figures}
        columns = own | {name: dtype for name, dtype in common.items() if name not in own}
        return pl.Schema({name: columns[name] for name in ("evaluation", *self.first, *columns)})


def _numbers(*names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names, _NUMBER)


def _texts(*names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names, _TEXT)


METRICS = ResultTable(
    "metrics",
    _texts("role", "subgroup") | _numbers("threshold", "horizon") | _texts("metric"),
    _numbers("value", "lower", "upper", "p"),
    first=("role", "subgroup", "threshold", "metric", "value", "lower", "upper", "n", "p", "reason"),
)
EFFECTS = ResultTable(
    "effects",
    _texts("outcome", "family", "term", "scale", "covariates", "note"),
    _numbers("mean", "lower", "upper", "rope_lower", "rope_upper", "sd", "pareto_k", "ess", "predictive_p", "p")
    | {"evidence": _TEXT, "discovery": pl.Boolean()},
    first=(
        *("outcome", "family", "term", "scale", "mean", "lower", "upper", "rope_lower", "rope_upper", "evidence", "n"),
        *("sd", "pareto_k", "ess", "predictive_p", "p", "covariates", "note", "reason"),
    ),
)
CURVES = ResultTable("curves", _texts("figure", "panel", "series", "label"), _numbers("x", "y", "lower", "upper"))
COUNTS = ResultTable("counts", _texts("name", "part", "level"))
NOTES = ResultTable("notes", _texts("kind", "name", "text"))
STANDARD_TABLES = (METRICS, EFFECTS, CURVES, COUNTS, NOTES)


class Row(ABC):
    """Something that an analysis found."""

    @abstractmethod
    def records(self) -> Iterator["Record"]:
        """Give the rows that go into the store."""


@dataclass(frozen=True)
class Record(Row):
    """A row of any `ResultTable`, such as one of the analysis's own.

    Parameters
    ----------
    table : ResultTable
    values : mapping
        By column. `n` is the number of `people` unless it is given.
    people : Evaluated, optional
        Whom the figures rest on. Left out: everyone evaluated.
    counts : sequence of str or Expr
        The factors by which the figures count those people. A sensitivity rests on the cases, and counts them by
        `is_positive`. The figures are published only if all those counts can be. Of several factors, put last the
        one whose shares the figures are.
    is_share : bool, optional
        Whether the figures are shares of people, or differences between shares, which a report may give roughly in
        place of withholding them. Left out, a metric is one if it is a whole number of its people over them all.
    priority : Priority
    for_store_only : bool
        Reports always withhold its figures, so it need not say what they count.
    """

    table: ResultTable
    values: Mapping[str, Any]
    _: KW_ONLY
    people: Evaluated | None = None
    counts: Sequence[Factor] = ()
    is_share: bool | None = None
    priority: Priority = Priority.DETAIL
    for_store_only: bool = False

    def records(self) -> Iterator["Record"]:
        yield self


@dataclass(frozen=True)
class Metric(Row):
    """A row of `metrics`: an `Estimate` from `cohortex.stats`, or a bare number. See `Record` for the rest."""

    name: str
    estimate: "Estimate | float"
    _: KW_ONLY
    people: Evaluated | None = None
    counts: Sequence[Factor] = ()
    is_share: bool | None = None
    threshold: float | None = None
    horizon: float | None = None
    """For a figure about what had happened by some time, the years from baseline."""
    p: float | None = None

    def records(self) -> Iterator[Record]:
        if hasattr(self.estimate, "value"):
            figures = {name: getattr(self.estimate, name) for name in ("value", "lower", "upper", "n", "reason")}
        else:
            figures = {"value": self.estimate}
        values = {"metric": self.name, "threshold": self.threshold, "horizon": self.horizon, "p": self.p, **figures}
        yield Record(
            METRICS, values, people=self.people, counts=self.counts, is_share=self.is_share, priority=Priority.HEADLINE
        )


@dataclass(frozen=True)
class Effect(Row):
    """A row of `effects`: one term of a model of an outcome. See `Record` for `people` and `counts`.

    An effect with a `p` is ranked with the evaluation's others to decide whether it is a `discovery`. It must then
    also pass `ordinary_p`, if given. `question` names the effects on other outcomes that it is ranked with.
    """

    outcome: str
    family: str
    term: str
    _: KW_ONLY
    scale: str | None = None
    mean: float | None = None
    lower: float | None = None
    upper: float | None = None
    sd: float | None = None
    p: float | None = None
    rope_lower: float | None = None
    rope_upper: float | None = None
    evidence: str | None = None
    pareto_k: float | None = None
    ess: float | None = None
    predictive_p: float | None = None
    covariates: Sequence[str] = ()
    n: int | None = None
    note: str | None = None
    reason: str | None = None
    ordinary_p: float | None = None
    question: str | None = None
    people: Evaluated | None = None
    counts: Sequence[Factor] = ()

    def records(self) -> Iterator[Record]:
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in ("people", "counts")}
        values["covariates"] = ", ".join(self.covariates) or None
        yield Record(EFFECTS, values, people=self.people, counts=self.counts)


@dataclass(frozen=True)
class Curve(Row):
    """The points of one line, or one set of bars, in a figure. They go into `curves`.

    Parameters
    ----------
    figure, panel, series : str
        Where the points belong.
    x, y, lower, upper : sequence of float
    labels : sequence of str
        For points that stand for categories.
    people : Evaluated, optional
    counts : sequence of sequences
        For each point, the factors by which it counts the people, as in `Record`. A report leaves out the points
        that would give away a small count, such as those a few people apart.
    """

    figure: str
    x: Sequence[float]
    y: Sequence[float | None]
    _: KW_ONLY
    lower: Sequence[float | None] = ()
    upper: Sequence[float | None] = ()
    labels: Sequence[str] = ()
    panel: str = ""
    series: str = ""
    people: Evaluated | None = None
    counts: Sequence[Sequence[Factor]] = ()

    def records(self) -> Iterator[Record]:
        place = {"figure": self.figure, "panel": self.panel, "series": self.series}
        columns = {"x": self.x, "y": self.y, "lower": self.lower, "upper": self.upper, "label": self.labels}
        given = {name: list(values) for name, values in columns.items() if len(values)}
        for index, point in enumerate(zip(*given.values(), strict=True)):
            values, counts = place | dict(zip(given, point, strict=True)), self.counts[index] if self.counts else ()
            yield Record(CURVES, values, people=self.people, counts=counts, is_share=True, priority=Priority.CURVE)


@dataclass(frozen=True)
class Headcount(Row):
    """A row of `counts`: how many `people` there are. `part` and `level` place it in a table, as column and row."""

    name: str
    people: Evaluated
    _: KW_ONLY
    part: str = ""
    level: str = ""
    priority: Priority = Priority.DETAIL

    def records(self) -> Iterator[Record]:
        values = {"name": self.name, "part": self.part, "level": self.level}
        yield Record(COUNTS, values, people=self.people, priority=self.priority)


@dataclass(frozen=True)
class _Text(Row):
    text: str
    kind: ClassVar[str]
    name: ClassVar[str | None] = None

    def records(self) -> Iterator[Record]:
        yield Record(NOTES, {"kind": self.kind, "name": self.name, "text": self.text})


class Method(_Text):
    """A paragraph for the report's methods, with the settings that were used. It is published as it is."""

    kind = "method"


class Caution(_Text):
    """A sentence that must be said wherever the evaluation's headline is. It is published as it is."""

    kind = "caution"


class NotAssessed(Caution):
    """A sentence on why an analysis could not be made. It is no reason to doubt the figures of other analyses."""

    name = "not assessed"


@dataclass(frozen=True)
class Detail(Row):
    """Anything else that the section needs, such as an outcome's label, as JSON. It is published as it is."""

    name: str
    value: Any

    def records(self) -> Iterator[Record]:
        yield Record(NOTES, {"kind": "detail", "name": self.name, "text": json.dumps(self.value)})
