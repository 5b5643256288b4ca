"""The look of every figure, and how one gets into a page."""

import gc
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

from cohortex.analysis.drawing import GREY, PANELS
from cohortex.presentation.sections import DrawnPicture, Picture
from cohortex.reports.report import STAMP


@contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """A figure is thousands of objects that all stay in use, and searching them takes a fifth of the drawing's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def house_style() -> Iterator[None]:
    with warnings.catch_warnings(), matplotlib.rc_context(), _without_collecting_garbage():
        # Text stays text in the SVG, where the reader's own fonts draw what Matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcParams.update(
            {
                "font.size": 8,
                "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
                "axes.edgecolor": "#59636e",
                "axes.linewidth": 0.6,
                "xtick.major.width": 0.6,
                "ytick.major.width": 0.6,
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


def drawn(picture: Picture, *, simulated: bool) -> DrawnPicture:
    """Draw a figure. One of simulated people gets a stamp, which stays with it when it is taken out of its report."""
    figure = picture.figure
    width, height = (72 * float(inches) for inches in figure.get_size_inches())
    cells = _cells(figure, width, height)
    if simulated:
        figure.text(0.998, 0.002, STAMP, ha="right", va="bottom", fontsize=5.5, color=GREY)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return DrawnPicture(picture.name, buffer.getvalue(), width, height, cells, picture.caption, picture.title)


def _cells(figure: Figure, width: float, height: float) -> list[tuple[float, float, float, float]]:
    """Return the cells of a grid of panels. A legend, a title or a colour bar that they share holds them together."""
    places = [axes.get_subplotspec() for axes in figure.axes]
    grids = {place.get_gridspec() if place else None for place in places}
    grid = grids.pop() if len(grids) == 1 else None
    if figure.get_label() != PANELS or figure.legends or figure.texts or not grid or grid.ncols == 1:
        return []
    across, down = width / grid.ncols, height / grid.nrows
    numbers = dict.fromkeys(place.num1 for place in places if place)
    return [(across * (number % grid.ncols), down * (number // grid.ncols), across, down) for number in numbers]
