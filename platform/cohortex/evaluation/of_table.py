"""Evaluate a score in any table that has a row a person."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from cohortex.dictionary import BUILT_IN, Variable
from cohortex.errors import SourceError
from cohortex.evaluation.analyse import analyse
from cohortex.evaluation.analysis import CONTINUOUS, Analysis, Ledger, Measure
from cohortex.evaluation.describe import describe
from cohortex.evaluation.groupings import labelled
from cohortex.evaluation.results import Results
from cohortex.evaluation.table_columns import Request, as_truth, read_columns, variable_name
from cohortex.formatting import masked
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.flow import Flow
from cohortex.scoring.output import Output
from cohortex.tables.codes import canonical
from cohortex.tables.names import plain
from cohortex.tables.source import TextOptions

_MOST_DESCRIBED_CATEGORIES = 8


def evaluate_table(
    path: Path, request: Request, output: Output, settings: Evaluation, options: TextOptions, seed: int
) -> tuple[Ledger, list[str]]:
    """Return the results, and a sentence on each kind of cell or row that could not be read."""
    rows, unread = read_columns(path, request, options)
    people = rows.drop_nulls(request.score)
    if people.is_empty():
        raise SourceError(f"The column {request.score} of {path.name} holds no numbers.")
    score = people[request.score].cast(pl.Float64)
    if not output.allows(score):
        raise SourceError(
            f"{request.score} has values outside 0 to 1, so it is not a probability. Divide percentages by 100, empty "
            "any codes for a missing score, or leave out --probability."
        )

    measures = [_measure(people[name], family, request.levels.get(name)) for name, family in request.outcomes.items()]
    covariates = {name: people[name] for name in request.covariates}
    subgroups = {name: labelled(people[name]) for name in request.subgroups}
    analysis = Analysis(
        settings,
        score,
        as_truth(people[request.truth]) if request.truth else None,
        output,
        site=next((people[name] for name in request.columns if plain(name) == "site"), None),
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
    is_positive = analysis.is_positive
    described = [
        variable for name in request.columns if name != request.score and (variable := _described(people[name]))
    ]
    renamed = people.rename(variable_name)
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
            "Whether the score was developed on these same people is not known. If it was, the figures are optimistic.",
            *(f"{each.column}: {masked(each.cells)} left out ({each.reason})." for each in unread),
        ],
    )
    remarks = [
        f"{each.column}: {each.cells:,} left out ({each.reason}); the first is row {each.first_row}." for each in unread
    ]
    remarks += [
        f"{name} is not all numbers, so it is read as {values.drop_nulls().n_unique()} categories."
        for name, values in covariates.items()
        if values.dtype == pl.String and values.cast(pl.Float64, strict=False).count()
    ]
    return analyse(analysis, results), [*remarks, *_hints(analysis)]


def _hints(analysis: Analysis) -> Iterator[str]:
    """Point to the options that the score seems to want. They change no figure until they are given."""
    if analysis.is_positive.n_unique() == 1:
        who = "Everyone" if analysis.is_positive.all() else "Nobody"
        yield f"{who} scores {analysis.output.positive_range(analysis.threshold)}. Choose another --threshold."
    is_condition = analysis.truth is not None and analysis.truth.dtype == pl.Boolean
    if is_condition and not analysis.is_probability and Output.probability().allows(analysis.score):
        yield "If the score is a probability, add --probability for its calibration."


def _measure(values: pl.Series, family: str, levels: Sequence[str] | None) -> Measure:
    known = BUILT_IN.get(values.name)
    order = tuple(levels or (map(str, known.categories) if known else ())) if values.dtype == pl.String else ()
    if values.dtype == pl.String and not order:
        raise SourceError(
            f"{values.name} is text. Give its order, from lowest to highest: --levels {values.name}=A,B,C"
        )
    if levels and values.dtype.is_numeric():
        values, order = values.cast(pl.String).str.strip_suffix(".0"), tuple(map(canonical, levels))
    return Measure(values.name, values.name, values, family, levels=order or None)


def _described(values: pl.Series) -> Variable | None:
    name = variable_name(values.name)
    if values.dtype != pl.String:
        return Variable(name, values.name, kind="boolean" if values.dtype == pl.Boolean else "number")
    categories = tuple(values.drop_nulls().unique().sort())
    return (
        Variable(name, values.name, kind="category", categories=categories)
        if len(categories) <= _MOST_DESCRIBED_CATEGORIES
        else None
    )
