"""What a report shows of the figures that were pooled across cohorts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cohortex.analysis.forest import ForestRow, forest_plot
from cohortex.analysis.rows import METRICS
from cohortex.evaluation.pooled_figures import PooledFigure
from cohortex.presentation.formatting import DASH, capitalised, fixed, interval, listed, p_value
from cohortex.presentation.sections import Block, DataTable, Note, Picture, Section
from cohortex.reports.evaluation_report import ScoreDescription
from cohortex.wording import in_years

_GLOSSARY = {
    "I²": "The share of the spread between cohorts' figures that is more than chance.",
    "prediction interval": "The range in which the true figure of one more such cohort would lie, 19 times in 20.",
}
_METHOD = (
    "Figures were pooled across cohorts by random-effects meta-analysis, with the variance between cohorts by "
    "restricted maximum likelihood. An AUC was pooled as a logit, a ratio as a logarithm, and R² as the logarithm of "
    "its complement. Intervals are Hartung and Knapp's, with a standard error no less than Wald's. With three cohorts "
    "or more there is a prediction interval, on the same degrees of freedom: one fewer than there are cohorts."
)
_SCALES = {"link": "on the scale of the model", "probability": "as a probability"}
_WIDEST_RATIO, _UNBOUNDED = 10_000, "too wide to be of use"
_COLUMNS = ["Cohorts", "People", "Pooled (95% interval)", "Prediction interval", "I²"]
_CAPTION = (
    "Random-effects means, with the 95% prediction interval where there are three cohorts or more. With few cohorts, "
    "the intervals are wide and I² is rough."
)


def with_pooled(score: ScoreDescription, figures: Sequence[PooledFigure], notes: Sequence[str]) -> ScoreDescription:
    """Add the pooled figures to what a report says of a score. `notes` say which cohorts were left out."""
    if not figures and not notes:
        return score
    return replace(
        score,
        sections=[lambda: [_section(figures, notes)], *score.sections],
        pooled={name: list(_foot(figure)) for figure in figures if (name := _headline_name(figure))},
        methods=[*score.methods, *([_METHOD] if figures else [])],
        glossary={**score.glossary, **_GLOSSARY},
    )


def _section(figures: Sequence[PooledFigure], notes: Sequence[str]) -> Section:
    metrics = [figure for figure in figures if figure.of.table == METRICS]
    effects = [figure for figure in figures if figure.of.table != METRICS]
    primary = [figure for figure in metrics if figure.parts[0].results.is_primary]
    further = [figure for figure in metrics if not figure.parts[0].results.is_primary]

    headlines = [figure for figure in figures if _headline_name(figure)]
    blocks: list[Block] = [_finding(figure) for figure in headlines[:1]]
    blocks += _table("pooled", "Figures pooled across cohorts", primary)
    appendix: list[Block] = [
        *map(Note, notes),
        *(_forest(figure, number) for number, figure in enumerate(figures, 1) if _is_drawn(figure)),
        *_table("pooled-further", "Pooled figures of further evaluations", further),
        *_table("pooled-effects", "Effects pooled across cohorts", effects),
    ]
    return Section("Across cohorts", blocks or ["The main evaluation has no pooled figure."], appendix=appendix)


def _headline_name(figure: PooledFigure) -> str | None:
    """Return the name of the headline whose value a figure is in each of its cohorts."""
    names = set()
    for part in figure.parts:
        headline = part.evaluation.headlines.get(part.row["analysis"])
        is_headline = headline and part.results.is_primary and headline.value == part.row[figure.of.value]
        names.add(headline.name if headline and is_headline else None)
    return names.pop() if len(names) == 1 and figure.row["value"] is not None else None


def _is_drawn(figure: PooledFigure) -> bool:
    """Tell whether a figure gets a forest plot of its own: the main evaluation's metrics and headlines do."""
    if figure.row["value"] is None:
        return False
    if figure.of.table == METRICS:
        return figure.parts[0].results.is_primary
    return bool(_headline_name(figure))


def _finding(figure: PooledFigure) -> str:
    row, cohorts = figure.row, listed(part.cohort for part in figure.parts)
    found = f"Pooled over {cohorts}, the {_label(figure)} was {_estimate(figure)}."
    if row["prediction_lower"] is None:
        return f"{found} Two cohorts cannot show how much it varies from one to the next."
    return f"{found} The prediction interval for a further cohort is {_prediction(figure)}."


def _label(figure: PooledFigure) -> str:
    """Say what a figure is, as it stands inside a sentence."""
    row, results = figure.row, figure.parts[0].results
    labels, stated = results.labels, figure.parts[0].pooling.label
    name = labels.of(row[figure.of.name])
    if figure.of.table == METRICS:
        words = [stated or name]
        words += [f"at {row['threshold']:g}"] if row["threshold"] is not None else []
        words += [f"by {in_years(row['horizon'])}"] if row["horizon"] is not None else []
    else:
        words = [(stated or f"{name} for {{}}").format(labels.of(row["outcome"]))]
        words += [f"({_SCALES[row['scale']]})"] if row["scale"] in _SCALES else []
    words += [] if results.is_primary else [f"({labels.of(row['evaluation'])})"]
    return " ".join(words)


def _estimate(figure: PooledFigure) -> str:
    row = figure.row
    if row["value"] is not None and _is_unbounded(figure, row["lower"], row["upper"]):
        return f"{fixed(row['value'])} ({_UNBOUNDED})"
    return interval(row)


def _prediction(figure: PooledFigure) -> str:
    lower, upper = figure.row["prediction_lower"], figure.row["prediction_upper"]
    if lower is None:
        return DASH
    if _is_unbounded(figure, lower, upper):
        return _UNBOUNDED
    decimals = 2 if upper - lower >= 0.1 else 3
    return f"{fixed(lower, decimals)} to {fixed(upper, decimals)}"


def _is_unbounded(figure: PooledFigure, lower: float, upper: float) -> bool:
    """Tell whether a ratio's interval is too wide to be worth printing, as two cohorts that disagree can make it."""
    return figure.parts[0].pooling.scale == "log" and upper > _WIDEST_RATIO * lower


def _table(name: str, title: str, figures: Sequence[PooledFigure]) -> list[DataTable]:
    rows = [
        [
            capitalised(_label(figure)),
            ", ".join(part.cohort for part in figure.parts),
            str(figure.row["n"]),
            _estimate(figure),
            _prediction(figure),
            DASH if figure.row["i2"] is None else f"{figure.row['i2']:.0f}%",
        ]
        for figure in figures
    ]
    return [DataTable(name, ["Figure", *_COLUMNS], rows, _CAPTION, labels=2, title=title)] if rows else []


def _foot(figure: PooledFigure) -> Iterator[ForestRow]:
    row = figure.row
    label = f"Pooled: {listed(part.cohort for part in figure.parts)}"
    yield ForestRow(label, row["value"], row["lower"], row["upper"], _estimate(figure), "pooled")
    if row["prediction_lower"] is not None:
        lower, upper = row["prediction_lower"], row["prediction_upper"]
        yield ForestRow("Prediction interval", None, lower, upper, _prediction(figure), "prediction")


def _forest(figure: PooledFigure, number: int) -> Picture:
    row, label = figure.row, _label(figure)
    cohorts = [
        ForestRow(part.cohort, part.row[figure.of.value], part.row["lower"], part.row["upper"], interval(part.row))
        for part in figure.parts
    ]
    plot = forest_plot([*cohorts, *_foot(figure)], capitalised(label), log=figure.parts[0].pooling.scale == "log")
    caption = (
        f"The {label} in each cohort with its 95% interval, and their random-effects mean as a diamond. "
        f"I² is {row['i2']:.0f}% (P for heterogeneity {p_value(row['heterogeneity_p'])})."
    )
    return Picture(f"pooled-{number}", plot, caption, title=f"{capitalised(label)} across cohorts")
