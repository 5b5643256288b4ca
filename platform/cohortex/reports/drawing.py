"""The look of every figure, and how one gets into a page."""

import base64
import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortex.evaluation.results import Curve
from cohortex.sections import COLOURS

GREY = "#767676"
LINES = ("-", "--", "-.", ":")
PAGE_INCHES = 7.6


@contextmanager
def house_style() -> Iterator[None]:
    with warnings.catch_warnings(), matplotlib.rc_context():
        # Text stays text in the SVG, where the reader's own fonts draw what Matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcParams.update(
            {
                "font.size": 8,
                "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
                "axes.titlesize": 8,
                "axes.titlelocation": "left",
                "axes.spines.top": False,
                "axes.spines.right": False,
                "legend.frameon": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "cohortex",
                "text.parse_math": False,
            }
        )
        yield


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def as_svg(figure: Figure, stamp: str | None = None) -> bytes:
    """A stamp stays with the figure when it is taken out of its report."""
    if stamp:
        figure.text(0.998, 0.002, stamp, ha="right", va="bottom", fontsize=5.5, color=GREY)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return buffer.getvalue()


def embedded(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def panels(count: int, columns: int, height: float = 1.6) -> tuple[Figure, list[Axes]]:
    """Return a grid of small plots as wide as a printed page. Fixed margins are far quicker than a layout engine."""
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


def name_panel(axes: Axes, title: str, width: int = 28) -> None:
    axes.set_title(textwrap.fill(title, width, max_lines=2, placeholder="\u2026"), y=1.0)


def draw_band(axes: Axes, curve: Curve, shade: str, **line: Any) -> None:
    y, lower, upper = (np.array(part, float) for part in (curve.y, curve.lower, curve.upper))
    axes.plot(curve.x, y, color=shade, **line)
    if curve.lower:
        axes.fill_between(curve.x, lower, upper, color=shade, alpha=0.18, linewidth=0)


def draw_points(axes: Axes, curve: Curve, shade: str, **style: Any) -> None:
    y, lower, upper = (np.array(part, float) for part in (curve.y, curve.lower, curve.upper))
    axes.vlines(curve.x, lower, upper, color=shade, linewidth=0.9)
    axes.plot(curve.x, y, **{"color": shade, "marker": "o", "markersize": 3, "linestyle": "none", **style})
