"""The figures of a model's report."""

import io
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cohortex.evaluation.results import SMALLEST_COUNT, Curve, Histogram

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#767676"
styled = matplotlib.rc_context(
    {
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "svg.hashsalt": "cohortex",
        "text.parse_math": False,
    }
)


@styled
def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return buffer.getvalue()


@styled
def roc_figure(curves: Mapping[str, Curve]) -> Figure:
    figure = Figure((4.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for index, (label, curve) in enumerate(curves.items()):
        axes.plot(curve.x, curve.y, color=COLOURS[index % len(COLOURS)], label=label)
    axes.set(xlabel="1 \u2212 specificity", ylabel="Sensitivity", aspect="equal")
    axes.legend(loc="lower right")
    return figure


@styled
def histogram_figure(histogram: Histogram, threshold: float, title: str) -> Figure:
    figure = Figure((4.6, 0.7 + 1.1 * len(histogram.counts)), layout="constrained")
    panels = figure.subplots(len(histogram.counts), sharex=True, squeeze=False)[:, 0]
    left, width = np.array(histogram.edges[:-1]), np.diff(histogram.edges)
    for axes, (group, listed) in zip(panels, histogram.counts.items(), strict=True):
        counts = np.array(listed)
        small = (counts > 0) & (counts < SMALLEST_COUNT)
        colour = {"cases": COLOURS[1], "controls": COLOURS[0]}.get(group, GREY)
        axes.bar(left[~small], counts[~small], width[~small], align="edge", color=colour, edgecolor="white")
        axes.bar(
            left[small], SMALLEST_COUNT - 1, width[small], align="edge", fill=False, edgecolor=colour, hatch="////"
        )
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1)
        axes.set_ylabel(group.capitalize() if len(panels) > 1 else "People")
    panels[-1].set_xlabel(title)
    return figure
