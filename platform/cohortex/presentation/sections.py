"""What a report is made of. The platform's sections and a scorer's own are built from the same blocks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from cohortex.presentation.labels import Labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""Okabe and Ito's, which people with any common colour blindness can tell apart."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Lead:
    """The conclusion with which a page opens, in a sentence or two."""

    text: str


@dataclass(frozen=True)
class Note:
    """Something that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    """Terms of art, each with its explanation. The report adds these itself, where a term is first used."""

    meanings: Mapping[str, str]


@dataclass(frozen=True)
class Cell:
    """A cell of a table that is more than plain text."""

    text: str
    detail: str = ""
    """A second line, in smaller type."""
    is_good: bool | None = None
    """Whether it gets a mark of approval or of warning."""
    link: str | None = None
    shade: float = 0
    """How dark its background is, from 0 to 1."""

    def __str__(self) -> str:
        return f"{self.text}; {self.detail}" if self.text and self.detail else self.text or self.detail


@dataclass(frozen=True)
class DataTable:
    """A table of text, also written to `tables/NAME.csv`.

    Parameters
    ----------
    labels : int, default=1
        How many columns on the left are words. The others are set flush right.
    title : str
        A few words, which the report puts after the table's number. The caption says the rest.
    """

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    labels: int = 1
    title: str = ""


@dataclass(frozen=True)
class Picture:
    """A figure, also written to `figures/NAME.svg`. It must show no single person."""

    name: str
    figure: "Figure"
    caption: str
    title: str = ""
    """A few words, which the report puts after the figure's number. The caption says the rest."""


@dataclass(frozen=True)
class DrawnPicture:
    """A `Picture` once the report has drawn it. Lengths are in points."""

    name: str
    svg: bytes
    width: float
    height: float
    cells: Sequence[tuple[float, float, float, float]]
    """The left, top, width and height of each panel, where a narrow screen can show them one below the other."""
    caption: str
    title: str


@dataclass(frozen=True)
class BoxPlots:
    """A figure of many small box plots, which a page lays out to suit its width."""

    percentiles: Mapping[str, Mapping[str, Sequence[float]]]
    """By the panel's title and then by group: the ends of the whiskers and of the box, and the median, in order."""
    caption: str
    title: str


@dataclass(frozen=True)
class Attachment:
    """A file beside the report, with a link to it."""

    file_name: str
    text: str
    link: str


Exhibit = DataTable | Picture | DrawnPicture | BoxPlots
"""A block that has a number, a title and a caption."""
Block = str | Heading | Lead | Note | Bullets | Terms | Exhibit | Attachment


@dataclass(frozen=True)
class Section:
    """A titled part of a report. Text alone is a paragraph. All text is escaped.

    In any text, the report puts the reader's words for a name or a formula that stands in backticks.
    """

    title: str
    blocks: Sequence[Block]
    is_appendix: bool = False
    """Whether all of it is folded into the appendix, as checks of a model are."""
    appendix: Sequence[Block] = ()
    """Its details, which are folded into the appendix under the same title."""

    def folded(self) -> "Section":
        """Return it with all that belongs in the appendix under `appendix`."""
        return Section(self.title, [], appendix=[*self.blocks, *self.appendix]) if self.is_appendix else self


@dataclass(frozen=True)
class Evidence:
    """What a scorer can draw its own sections from.

    Parameters
    ----------
    cohorts : sequence of str
        Those that were evaluated.
    trained_on : str or None
    simulated : bool
    metrics, effects : DataFrame
        The model's rows of the store's tables, as they may be published. An `n` may be rounded, or null if small.
    people : callable
        `people(cohort, evaluation, variables)` gives a row for each person in an evaluation, without ids: the columns
        of `scores`, `truth` and the variables. Nothing controls what is drawn from them.
    smallest_count : int
        The least number of people that the report may show.
    labels : Labels
        The reader's words for names and formulas.
    """

    cohorts: Sequence[str]
    trained_on: str | None
    simulated: bool
    metrics: pl.DataFrame
    effects: pl.DataFrame
    people: Callable[[str, str, Sequence[str]], pl.DataFrame]
    smallest_count: int = 5
    labels: Labels = field(default_factory=Labels)

    def metric(self, cohort: str, metric: str, evaluation: str = "primary", **where: Any) -> dict[str, Any] | None:
        """Return one row of `metrics`, for everyone unless a `subgroup` is given. A `horizon` must be named."""
        chosen = {"cohort": cohort, "metric": metric, "evaluation": evaluation, "subgroup": "all"} | where
        rows = self.metrics if "horizon" in where else self.metrics.filter(pl.col("horizon").is_null())
        return next(rows.filter(**chosen).iter_rows(named=True), None)
