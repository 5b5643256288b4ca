"""The sections that relate outcomes to the score itself: piecewise and least-squares regression."""

from collections.abc import Iterator, Sequence

import polars as pl
from matplotlib.figure import Figure

from cohortex.formatting import DASH, fixed, in_words, interval, masked, p_value
from cohortex.reports.drawing import GREY, colour, draw_band, draw_points, name_panel, panels
from cohortex.reports.effects import MARK, claims, marked, marked_interval, none_survived, remarks
from cohortex.reports.evaluated import Evaluated, Row
from cohortex.sections import Block, DataTable, Heading, Picture, Section

_LEAST_SQUARES = "least_squares"


def piecewise_section(evaluations: Sequence[Evaluated], score_title: str) -> Section:
    blocks: list[Block] = []
    for each in evaluations:
        outcomes = each.outcomes_of("piecewise_none")
        if not outcomes:
            continue
        blocks.append(Heading(each.title))
        if drawn := [name for name in outcomes if each.results.outcomes[name].fits]:
            caption = (
                "The outcome's mean in equal groups by score (points, with 95% intervals), and the fits with a fixed "
                "breakpoint (blue, with its band), a free one (orange, dashed) and none (grey, dotted)."
            )
            blocks.append(Picture(f"piecewise-{each.title}", _piecewise_figure(each, drawn, score_title), caption))
        rows = [row for name in drawn for row in _piecewise_rows(each, name, outcomes[name])]
        columns = ["Outcome", "Breakpoint", "Slope below", "Slope above", "Difference", "ELPD (SE)"]
        caption = (
            "Posterior mean (95% interval), for one unit of score. ELPD is the difference from the best of the three. "
            + MARK
        )
        blocks += [DataTable(f"piecewise-{each.title}", columns, rows, caption, labels=2)] if rows else []
        blocks += remarks(each, pl.col("family").str.starts_with("piecewise"))
    return Section("Breakpoints", blocks)


def _piecewise_rows(each: Evaluated, outcome: str, label: str) -> Iterator[list[str]]:
    for model in ("free", "fixed", "none"):
        family = f"piecewise_{model}"
        terms = ("slope", "slope", "") if model == "none" else ("slope_below", "slope_above", "slope_difference")
        elpd = each.effect(outcome, family, "elpd_difference")
        yield [
            label if model == "free" else "",
            interval(each.effect(outcome, family, "breakpoint")) if model == "free" else model,
            *(marked_interval(each.effect(outcome, family, term)) for term in terms),
            f"{fixed(elpd['mean'], 1)} ({fixed(elpd['sd'], 1)})" if elpd and elpd["mean"] is not None else DASH,
        ]


def _piecewise_figure(each: Evaluated, outcomes: Sequence[str], score_title: str) -> Figure:
    figure, plots = panels(len(outcomes), 4, height=1.9)
    styles = {"none": (GREY, ":"), "fixed": (colour(0), "-"), "free": (colour(1), "--")}
    for axes, name in zip(plots, outcomes, strict=True):
        outcome = each.results.outcomes[name]
        for model, curve in outcome.fits.items():
            shade, line = styles[model]
            draw_band(
                axes,
                curve if model == "fixed" else curve.model_copy(update={"lower": [], "upper": []}),
                shade,
                linestyle=line,
                linewidth=1.2,
            )
        if outcome.means:
            draw_points(axes, outcome.means, "black", markersize=2)
        name_panel(axes, outcome.label, 24)
    for axes in plots[-4:]:
        axes.set_xlabel(score_title)
    return figure


def association_section(evaluations: Sequence[Evaluated]) -> Section:
    blocks: list[Block] = []
    for each in evaluations:
        if outcomes := each.outcomes_of(_LEAST_SQUARES):
            tables = (_slopes(each, outcomes), _quartiles(each, outcomes), _interactions(each, outcomes))
            blocks += [Heading(each.title), *(table for table in tables if table.rows)]
            blocks += remarks(each, pl.col("family") == _LEAST_SQUARES)
    return Section("Associations", blocks)


def association_findings(each: Evaluated) -> Iterator[str]:
    """Name the outcomes that go with the score, by the adjusted slope if there is one."""
    slopes = each.effects.filter(pl.col("term").is_in(["crude_slope", "adjusted_slope"]), family=_LEAST_SQUARES)
    # An outcome's adjusted slope comes after its crude one, and so replaces it.
    by_outcome = {row["outcome"]: row for row in slopes.iter_rows(named=True)}
    yield from claims(each, by_outcome, "people with higher scores")
    if none_survived(by_outcome):
        kind = "adjusted slope" if "adjusted_slope" in slopes["term"] else "slope"
        yield f"No {kind} on the score survived."


def _with_p(row: Row | None) -> list[str]:
    return [marked_interval(row), p_value(row["p"] if row else None)]


def _marked_p(row: Row | None) -> str:
    return marked(p_value(row["p"] if row else None), row)


def _slopes(each: Evaluated, outcomes: dict[str, str]) -> DataTable:
    rows, covariates = [], None
    for name, label in outcomes.items():
        crude, adjusted = (each.effect(name, _LEAST_SQUARES, f"{model}_slope") for model in ("crude", "adjusted"))
        covariates = adjusted and adjusted["covariates"]
        rows.append([label, *(cell for row in (crude, adjusted) if row for cell in (masked(row["n"]), *_with_p(row)))])
    columns = ["Outcome", "n", "Crude slope", "P", *(["n", "Adjusted slope", "P"] if covariates else [])]
    caption = "The change for one unit of score (95% interval)." + (
        f" Adjusted for {covariates}." if covariates else ""
    )
    return DataTable(f"slopes-{each.title}", columns, rows, f"{caption} {MARK}")


def _quartiles(each: Evaluated, outcomes: dict[str, str]) -> DataTable:
    rows, model = [], "crude"
    for name, label in outcomes.items():
        model = "adjusted" if each.effect(name, _LEAST_SQUARES, "adjusted_trend") else "crude"
        contrasts = [
            marked_interval(each.effect(name, _LEAST_SQUARES, f"{model}_quartile_{number}")) for number in (2, 3, 4)
        ]
        rows.append([label, *contrasts, *_with_p(each.effect(name, _LEAST_SQUARES, f"{model}_trend"))])
    columns = ["Outcome", "Quartile 2", "Quartile 3", "Quartile 4", "Trend", "P"]
    return DataTable(
        f"quartiles-{each.title}",
        columns,
        rows,
        f"{in_words(model)} differences from the lowest quartile of the score. {MARK}",
    )


def _interactions(each: Evaluated, outcomes: dict[str, str]) -> DataTable:
    terms = each.effects.filter(pl.col("term").str.contains(r"^(slope|interaction)\["), family=_LEAST_SQUARES)["term"]
    tests = [term for term in terms.unique(maintain_order=True) if term.startswith("interaction")]
    rows = []
    for name, label in outcomes.items():
        for test in tests:
            grouping = test.removeprefix("interaction[").removesuffix("]")
            slopes = [
                f"{term.removeprefix(f'slope[{grouping}=').removesuffix(']')}: {marked_interval(row)}"
                for term in terms.unique(maintain_order=True)
                if term.startswith(f"slope[{grouping}=") and (row := each.effect(name, _LEAST_SQUARES, term))
            ]
            rows.append(
                [
                    label if test == tests[0] else "",
                    grouping,
                    "; ".join(slopes),
                    _marked_p(each.effect(name, _LEAST_SQUARES, test)),
                ]
            )
    caption = f"P is for the interaction of the score with the grouping. {MARK}"
    return DataTable(
        f"interactions-{each.title}", ["Outcome", "By", "Slope in each group", "P"], rows, caption, labels=3
    )
