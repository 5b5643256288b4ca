"""The histogram of the score. It is stored as running counts, so that bars can merge where one would be too small."""

from collections.abc import Iterator

import numpy as np

from cohortex import GREY, Curve, Detail, Evaluated, Picture, Results, Row, colour, name_panel, panels
from cohortex_analyses.score_cuts import classes, round_edges, score_cuts

_MANY_PEOPLE = 1000
_NO_REFERENCE = "without a reference"


def rows(people: Evaluated) -> Iterator[Row]:
    """Give, for each class, how many of its people are at each edge or beyond it towards the worse end."""
    grid = round_edges(people, 20 if len(people) > _MANY_PEOPLE else 10)
    inner = sorted(set(grid[1:-1]) & set(score_cuts(people)))
    # The outer bars are closed at both ends.
    edges, cuts = [grid[0], *inner, grid[-1]], [-np.inf, *inner, np.inf]
    yield Detail("bar_width", grid[1] - grid[0])

    groups = classes(people)
    if len(groups) > 1:
        groups[_NO_REFERENCE] = people.where("truth", level=None)
    for name, group in groups.items():
        if len(group):
            score = group.score.to_numpy()
            positives = [int(people.output.is_positive(score, cut).sum()) for cut in cuts]
            counts = [[people.positive_at(cut)] for cut in cuts]
            yield Curve("scores", edges, positives, series=name, people=group, counts=counts)


def pictures(results: Results) -> Iterator[Picture]:
    drawn = {name: points for name, points in results.curves("scores").items() if len(points.x) > 2}
    if not drawn:
        return
    figure, plots = panels(len(drawn), 3 if len(drawn) > 1 else 2, height=2.1)
    for axes, (name, points) in zip(plots, drawn.items(), strict=True):
        widths = np.diff(points.x)
        heights = np.abs(np.diff(points.y)) * results.detail("bar_width") / widths
        shade = {"cases": colour(1), "controls": colour(0)}.get(name, GREY)
        axes.bar(points.x[:-1], heights, widths, align="edge", color=shade, edgecolor="white", linewidth=0.5)
        axes.axvline(results.scope.thresholds[0], color="black", linestyle="--", linewidth=1)
        axes.set_xlabel(results.scope.score_title)
        name_panel(axes, name.capitalize())
    plots[0].set_ylabel(f"People per {results.detail('bar_width'):g}")
    caption = (
        "The dashed line is the threshold. Bars are merged, or left out, where they would give away a small count."
    )
    yield Picture(f"scores-{results.title}", figure, caption)
