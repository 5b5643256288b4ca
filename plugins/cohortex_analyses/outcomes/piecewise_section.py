"""The section on breakpoints."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cohortex import (
    DASH,
    GREY,
    Block,
    DataTable,
    Heading,
    Picture,
    Results,
    Section,
    colour,
    draw_band,
    draw_points,
    fixed,
    interval,
    name_panel,
    panels,
)
from cohortex_analyses.outcomes.reporting import MARK, label_of, marked_interval, outcome_labels, remarks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FITS, MEANS = "piecewise_fits", "outcome_means"
_FIGURE = (
    "The outcome's mean in equal groups by score (points, with 95% intervals), and the fits with a fixed breakpoint "
    "(blue, with its band), a free one (orange, dashed) and none (grey, dotted)."
)
_TABLE = "Posterior mean (95% interval), for one unit of score. ELPD is the difference from the best of the three."


def piecewise_section(results: Sequence[Results]) -> Section:
    blocks: list[Block] = []
    for each in results:
        blocks.append(Heading(each.title))
        drawn = [outcome for outcome in outcome_labels(each) if each.curves(FITS, outcome)]
        if drawn:
            rows = [row for outcome in drawn for row in _table_rows(each, outcome)]
            columns = ["Outcome", "Breakpoint", "Slope below", "Slope above", "Difference", "ELPD (SE)"]
            blocks.append(Picture(f"piecewise-{each.title}", _figure(each, drawn), _FIGURE))
            blocks.append(DataTable(f"piecewise-{each.title}", columns, rows, f"{_TABLE} {MARK}", labels=2))
        blocks += remarks(each, each.rows("effects"))
    return Section("Breakpoints", blocks)


def _table_rows(results: Results, outcome: str) -> Iterator[list[str]]:
    for model in ("free", "fixed", "none"):
        family = f"piecewise_{model}"
        terms = ("slope", "slope", "") if model == "none" else ("slope_below", "slope_above", "slope_difference")
        elpd = results.effect(outcome, family, "elpd_difference")
        yield [
            label_of(results, outcome) if model == "free" else "",
            interval(results.effect(outcome, family, "breakpoint")) if model == "free" else model,
            *(marked_interval(results.effect(outcome, family, term)) for term in terms),
            f"{fixed(elpd['mean'], 1)} ({fixed(elpd['sd'], 1)})" if elpd and elpd["mean"] is not None else DASH,
        ]


def _figure(results: Results, outcomes: Sequence[str]) -> "Figure":
    figure, plots = panels(len(outcomes), 4, height=1.9)
    unbanded = {"none": (GREY, ":"), "free": (colour(1), "--")}
    for axes, outcome in zip(plots, outcomes, strict=True):
        for model, points in results.curves(FITS, outcome).items():
            if model in unbanded:
                shade, style = unbanded[model]
                axes.plot(points.x, points.y, color=shade, linestyle=style, linewidth=1.2)
            else:
                draw_band(axes, points, colour(0), linewidth=1.2)
        for means in results.curves(MEANS, outcome).values():
            draw_points(axes, means, "black", markersize=2)
        name_panel(axes, label_of(results, outcome), 24)
    for axes in plots[-4:]:
        axes.set_xlabel(results.scope.score_title)
    return figure
