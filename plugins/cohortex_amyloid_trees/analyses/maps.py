"""Heat maps of the probability: the paper's Figure 2."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cohortex import (
    PAGE_INCHES,
    Curve,
    Evaluated,
    Picture,
    Points,
    Results,
    Row,
    Section,
    colour,
    draw_band,
)
from cohortex_amyloid_trees.algorithm import WITH_APOE, Algorithm
from cohortex_amyloid_trees.analyses.base import AmyloidAnalysis
from cohortex_amyloid_trees.calculator.constants import COLOUR_MAP, SECTION_TITLE
from cohortex_amyloid_trees.predictors import APOE, Predictor, Value, axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

_FIGURE = "probability-maps"
_STEPS = 61
_APOE_PANELS: dict[str, dict[str, Value]] = {
    "APOE e4 non-carrier": {"apoe4_carrier": False, "apoe4_count": 0, "apoe_genotype": "3/3"},
    "APOE e4 carrier": {"apoe4_carrier": True, "apoe4_count": 1, "apoe_genotype": "3/4"},
}


class ProbabilityMaps(AmyloidAnalysis):
    """The model's probability over a grid of one or two predictors. It is the same in every cohort.

    In `curves`, x is the first predictor and y the probability. Each value of the second predictor is a series.
    """

    name = "probability_maps"

    def applies(self, people: Evaluated) -> bool:
        return people.evaluation == "primary" and bool(self._varied)

    def run(self, people: Evaluated) -> Iterator[Row]:
        steps = [np.linspace(*each.span, _STEPS) for each in self._varied]
        grid = pl.DataFrame(
            [values.ravel() for values in np.meshgrid(*steps)], [each.name for each in self._varied], orient="col"
        )
        series = [f"{value:.10g}" for value in steps[1]] if len(steps) == 2 else [""]
        typical = {each.name: each.typical for each in self._held}
        for title, (algorithm, genotype) in self._panels().items():
            held = {name: pl.lit(value) for name, value in (typical | genotype).items()}
            lines = algorithm.probability(grid.with_columns(**held)).to_numpy().reshape(-1, _STEPS)
            for name, line in zip(series, lines.tolist(), strict=True):
                yield Curve(_FIGURE, steps[0].tolist(), line, panel=title, series=name, people=people.nobody)

    def section(self, results: Sequence[Results]) -> Section:
        return Section(SECTION_TITLE, [Picture(_FIGURE, self._figure(results[0]), self._caption())])

    @property
    def _varied(self) -> list[Predictor]:
        return axes_of(self.model.predictors)

    @property
    def _held(self) -> list[Predictor]:
        return [each for each in self.model.predictors if each not in self._varied]

    def _panels(self) -> dict[str, tuple[Algorithm, dict[str, Value]]]:
        """Return each panel's algorithm and APOE values, by its title."""
        panels: dict[str, tuple[Algorithm, dict[str, Value]]] = {}
        for name, algorithm in self.model.algorithms.items():
            genotypes = _APOE_PANELS if name == WITH_APOE else {"APOE unknown": {}}
            panels |= {title: (algorithm, genotype) for title, genotype in genotypes.items()}
        return panels

    def _figure(self, results: Results) -> "Figure":
        from matplotlib.figure import Figure

        titles, threshold = list(self._panels()), self.settings.threshold
        across, *up = self._varied
        figure = Figure((PAGE_INCHES * (len(titles) + 0.6) / 3.6, 2.9), layout="constrained")
        plots = figure.subplots(1, len(titles), sharey=True, squeeze=False)[0]
        for axes, title in zip(plots, titles, strict=True):
            axes.set(title=title, xlabel=across.label)
            series = results.curves(_FIGURE, title)
            if up:
                image = _draw_heat_map(axes, series, threshold)
            else:
                draw_band(axes, series[""], colour(0))
                axes.axhline(threshold, color="black", linestyle="--", linewidth=1)
                axes.set_ylim(0, 1)
        plots[0].set_ylabel(up[0].label if up else "Probability")
        if up:
            figure.colorbar(image, ax=plots, label="Probability", pad=0.02)
        return figure

    def _caption(self) -> str:
        settings = self.settings
        caption = f"The mean of {settings.trees:,} trees. The dashed line is the threshold of {settings.threshold:g}."
        if held := [f"{each.name} = {each.typical}" for each in self._held if each.name not in APOE]:
            caption += f" Held at typical values: {', '.join(held)}."
        if any(each.name in APOE and each.kind != "boolean" for each in self._held):
            caption += " The genotypes shown are 3/3 and 3/4."
        return caption


def _draw_heat_map(axes: "Axes", series: Mapping[str, Points], threshold: float) -> "AxesImage":
    x, y = next(iter(series.values())).x, [float(name) for name in series]
    probability = np.array([line.y for line in series.values()])
    if probability.min() < threshold < probability.max():
        axes.contour(x, y, probability, [threshold], colors="black", linestyles="--", linewidths=1)
    extent = (x[0], x[-1], y[0], y[-1])
    return axes.imshow(
        probability, COLOUR_MAP, vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto", interpolation="bilinear"
    )
