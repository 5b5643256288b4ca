"""Draw stored points in the look that all figures share. Matplotlib is loaded only when something is drawn."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from cohortex.analysis.results import Points
from cohortex.presentation.sections import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GREY = "#767676"
LINES = ("-", "--", "-.", ":")
"""Line styles, which keep series apart in black and white."""
PAGE_INCHES = 7.6
"""The width of a printed page between its margins."""


def colour(index: int) -> str:
    """Return the colour of a series, by its position."""
    return COLOURS[index % len(COLOURS)]


def panels(count: int, columns: int, height: float = 1.6) -> "tuple[Figure, list[Axes]]":
    """Return a grid of small plots as wide as a printed page. Fixed margins are far quicker than a layout engine."""
    from matplotlib.figure import Figure

    rows, width = -(-count // columns), PAGE_INCHES / columns
    figure = Figure((width * min(count, columns), height * rows))
    grid = figure.add_gridspec(
        rows,
        min(count, columns),
        left=0.55 / figure.get_figwidth(),
        right=1 - 0.12 / figure.get_figwidth(),
        top=1 - 0.4 / figure.get_figheight(),
        bottom=0.5 / figure.get_figheight(),
        wspace=0.55 / (width - 0.55),
        hspace=0.85 / (height - 0.85),
    )
    plots = [figure.add_subplot(grid[index // columns, index % columns]) for index in range(count)]
    for axes in plots:
        axes.locator_params(nbins=4)
    return figure, plots


def name_panel(axes: "Axes", title: str, width: int = 28) -> None:
    """Give a panel a title of at most two lines."""
    axes.set_title(textwrap.fill(title, width, max_lines=2, placeholder="\u2026"), y=1.0)


def draw_band(axes: "Axes", points: Points, shade: str, **line: Any) -> None:
    """Draw a line, with a band where the points have bounds."""
    axes.plot(points.x, points.y, color=shade, **line)
    if np.isfinite(points.lower).any():
        axes.fill_between(points.x, points.lower, points.upper, color=shade, alpha=0.18, linewidth=0)


def draw_points(axes: "Axes", points: Points, shade: str, **style: Any) -> None:
    """Draw points, with error bars where they have bounds."""
    axes.vlines(points.x, points.lower, points.upper, color=shade, linewidth=0.9)
    axes.plot(points.x, points.y, **{"color": shade, "marker": "o", "markersize": 3, "linestyle": "none", **style})
