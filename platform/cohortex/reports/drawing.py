"""The look of every figure, and how one gets into a page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

from cohortex.analysis.drawing import GREY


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


def as_svg(figure: Figure, stamp: str | None = None) -> bytes:
    """A stamp stays with the figure when it is taken out of its report."""
    if stamp:
        figure.text(0.998, 0.002, stamp, ha="right", va="bottom", fontsize=5.5, color=GREY)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return buffer.getvalue()


def embedded(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
