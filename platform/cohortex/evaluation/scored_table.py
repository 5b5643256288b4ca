"""Prepare the evaluation of a score in any table that has a row a person."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from cohortex.analysis.evaluated import Evaluated, FollowUp, Source
from cohortex.dictionary import BUILT_IN, Dictionary, Variable
from cohortex.dictionary.output import Output
from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import Tally
from cohortex.errors import SourceError
from cohortex.evaluation.evaluate import PreparedEvaluation
from cohortex.evaluation.groupings import grouping_column, labelled
from cohortex.evaluation.median_threshold import median_threshold
from cohortex.evaluation.table_columns import Request, ScoreTable, Unread, as_truth, variable_name
from cohortex.evaluation.table_follow_up import follow_up_of
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.flow import Selection
from cohortex.tables.codes import canonical
from cohortex.tables.names import matching_key
from cohortex.tables.source import TextOptions

_MOST_DESCRIBED_CATEGORIES = 8
_HALF = 0.5
_OLDEST = 120
_MOSTLY = 0.8
_DEMOGRAPHICS = ("age", "sex")
_MAY_BE_OPTIMISTIC = (
    "Whether the score was developed on these same people is not known. If it was, the figures are optimistic."
)
_GIVEN = ("score", "truth", "is_positive", "sd")
"""The columns that an analysis finds under these names, whatever the table calls them."""


@dataclass(frozen=True)
class _TableSource(Source):
    followed: FollowUp | None
    request: Request

    def hindsight(self) -> str | None:
        return self.hindsight_in([self.request.score])

    def hindsight_in(self, names: Collection[str]) -> str | None:
        of_follow_up = {matching_key(name) for name in (self.request.time, self.request.event) if name}
        later = [name for name in names if matching_key(name) in of_follow_up]
        return f"`{later[0]}` is known only after baseline" if later else None

    def follow_up(self) -> Mapping[str, FollowUp]:
        return {FollowUp.TO_DEMENTIA: replace(self.followed, reason=self.hindsight())} if self.followed else {}


def name_for_analyses(column: str) -> str:
    """Return what analyses call one of the table's columns: its own name, unless that has a meaning to them."""
    return f"{column} (column)" if column in _GIVEN else column


class ScoredTable:
    """The rows of a table that have a score, in the columns that were asked for."""

    def __init__(self, path: Path, request: Request, output: Output, options: TextOptions) -> None:
        self._table, self._request, self._output = ScoreTable.open(path, request, options), request, output
        rows, row_numbers, self._unread = self._table.read(request.columns)
        self._has_score = rows[request.score].is_not_null()
        self._table.require_a_row_a_person(row_numbers.filter(self._has_score))
        self._rows = rows.filter(self._has_score)
        if self._rows.is_empty():
            raise SourceError(f"The column {request.score} of {path.name} holds no numbers.")
        self._score = self._rows[request.score].cast(pl.Float64)
        if not output.allows(self._score):
            raise SourceError(
                f"{request.score} has values outside 0 to 1, so it is not a probability. Divide percentages by 100, "
                f"empty any codes for a missing score, or leave out {'--risk-by' if output.years else '--probability'}."
            )
        self._truth = as_truth(self._rows[request.truth]) if request.truth else None
        self._columns = {name_for_analyses(name): self._column(name) for name in request.columns}

    @property
    def variables(self) -> dict[str, Variable]:
        """The columns that were asked for, by the names that analyses know them under."""
        return {name: variable for name, (_, variable) in self._columns.items()}

    @property
    def characteristics(self) -> list[str]:
        """The columns that are fit to describe the people."""
        left_out = (self._request.score, self._request.time, self._request.event)
        return [
            name
            for name, variable in self.variables.items()
            if variable.meaning not in left_out and len(variable.categories) <= _MOST_DESCRIBED_CATEGORIES
        ]

    @property
    def default_threshold(self) -> float:
        """A half for a probability, or for a score from 0 to 1 that it divides. Otherwise a value near the median."""
        is_divided = self._output.is_positive(self._score, _HALF).n_unique() == 2
        if self._output.is_probability or (is_divided and Output.probability().allows(self._score)):
            return _HALF
        return median_threshold(self._score, self._output)

    def prepare(self, settings: Evaluation, dictionary: Dictionary, seed: int, smallest: int) -> PreparedEvaluation:
        """Return the evaluation. An analysis can also ask for any other column, or variable of the `dictionary`."""
        request, rows = self._request, self._rows
        groupings = {name: labelled(rows[name]) for name in request.subgroups}
        columns = {name: values for name, (values, _) in self._columns.items()}
        columns |= {grouping_column(name): labels for name, labels in groupings.items()}
        columns |= {"score": self._score, "is_positive": self._output.is_positive(self._score, settings.thresholds[0])}
        frame = pl.DataFrame(columns).with_columns(
            truth=pl.lit(None, pl.Boolean) if self._truth is None else self._truth,
            sd=rows[request.sd] if request.sd else pl.lit(None, pl.Float64),
        )
        followed = follow_up_of(rows[request.time], rows[request.event]) if request.time and request.event else None

        ids = pl.int_range(len(self._has_score), eager=True).cast(pl.String).alias("participant_id")
        everyone = Selection(ids.to_frame().with_columns(why=pl.lit(None, pl.String)))
        people = Evaluated.of(
            frame,
            ids.filter(self._has_score),
            Tally("table"),
            lambda names: self._further(names, dictionary),
            output=self._output,
            thresholds=settings.thresholds,
            variables=self.variables,
            role="unknown",
            score_columns=["sd"] if request.sd else [],
            groupings={name: grouping_column(name) for name in groupings},
            source=_TableSource(followed, request),
            against=settings.against,
            seed=seed,
        )
        unaudited = Disclosure(smallest, frozenset())
        left_out = [f"{each.column}: {unaudited.count(each.cells)} left out ({each.reason})." for each in self._unread]
        return PreparedEvaluation(
            settings=settings,
            people=people,
            selection=everyone.without("no score", ids.filter(~self._has_score)),
            label=request.truth or request.score,
            score_title=request.score,
            notes=[_MAY_BE_OPTIMISTIC, *left_out, *self._threshold_notes()],
        )

    def remarks(self, threshold: float) -> Iterator[str]:
        """Say what could not be read, and point to options that the score seems to want."""
        yield from map(str, self._unread)
        for values in self._rows.select(*dict.fromkeys(self._request.covariates)):
            if values.dtype == pl.String and values.cast(pl.Float64, strict=False).count():
                categories = values.drop_nulls().n_unique()
                yield f"{values.name} is not all numbers, so it is read as {categories} categories."
        yield from self._threshold_notes()
        is_positive = self._output.is_positive(self._score, threshold)
        if is_positive.n_unique() == 1:
            who = "Everyone" if is_positive.all() else "Nobody"
            yield f"{who} scores {self._output.positive_range(threshold)}. Choose another --threshold."
        is_condition = self._truth is not None and self._truth.dtype == pl.Boolean
        if is_condition and not self._output.is_probability and Output.probability().allows(self._score):
            yield "If the score is a probability, add --probability for its calibration."
        if self._request.time and not self._output.years and Output.probability().allows(self._score):
            yield "If the score is the risk of dementia within some years, add --risk-by YEARS for its calibration."

    def _threshold_notes(self) -> Iterator[str]:
        if not self._request.thresholds and self.default_threshold != _HALF:
            positive = self._output.positive_range(self.default_threshold)
            yield f"No threshold was given, so the people are divided near their median score: {positive} is positive."

    def _column(self, name: str) -> tuple[pl.Series, Variable]:
        """Return a column's values and what they are. An outcome's categories must have an order."""
        values, levels = self._rows[name], self._request.levels.get(name)
        variable = Variable(variable_name(name), name)
        if values.dtype == pl.Boolean:
            return values, replace(variable, kind="boolean")
        if values.dtype != pl.String and not levels:
            return values, variable
        if levels and values.dtype.is_numeric():
            values, levels = values.cast(pl.String).str.strip_suffix(".0"), list(map(canonical, levels))
        order = tuple(levels or (self._known_order(name) if name in self._request.outcomes else ()))
        return values, replace(
            variable, kind="category", categories=order or tuple(values.drop_nulls().unique().sort())
        )

    @staticmethod
    def _known_order(name: str) -> list[str]:
        if name not in BUILT_IN or not BUILT_IN[name].categories:
            raise SourceError(f"{name} is text. Give its order, from lowest to highest: --levels {name}=A,B,C")
        return list(map(str, BUILT_IN[name].categories))

    def _further(self, names: Sequence[str], dictionary: Dictionary) -> pl.DataFrame:
        """Return columns that no option named. A variable of the dictionary that the table lacks is null.

        Age and sex, which every score is set against, are also found under their other usual names.
        """
        columns = {name: self._table.column_of(dictionary[name]) if name in _DEMOGRAPHICS else name for name in names}
        present = {
            name: column
            for name, column in columns.items()
            if column and (name not in dictionary or self._table.has(column))
        }
        read, row_numbers, unread = self._table.read([self._request.score, *present.values()])
        nulls = (pl.lit(None, dictionary[name].dtype).alias(name) for name in names if name not in present)
        found = read.drop_nulls(self._request.score).with_columns(*nulls, **present)
        if "age" in present and (is_code := _is_no_age(found["age"])).any():
            found = found.with_columns(found["age"].set(is_code, None))
            places = row_numbers.filter(self._has_score).filter(is_code)
            unread.append(Unread(present["age"], "not an age", len(places), places[0]))
        # This may run on a worker, whose output reaches the terminal and whose memory does not.
        for each in (each for each in unread if each not in self._unread):
            print(each, file=sys.stderr)
        return found


def _is_no_age(age: pl.Series) -> pl.Series:
    """Mark the ages that nobody has, such as 999. Where those are the rule, the ages are on another scale."""
    is_an_age = age.is_between(0, _OLDEST) if age.dtype.is_numeric() else age.is_not_null()
    return ~is_an_age.fill_null(True) & (is_an_age.sum() > _MOSTLY * age.count())
