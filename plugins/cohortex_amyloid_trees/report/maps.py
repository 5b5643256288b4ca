"""Heat maps of the probability, which are the paper's Figure 2, and the calculator."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortex import COLOURS, Attachment, Evidence, Note, Picture, Section
from cohortex_amyloid_trees.algorithm import LABELS, WITH_APOE, Algorithm
from cohortex_amyloid_trees.calculator.page import COLOUR_MAP, calculator_page
from cohortex_amyloid_trees.draws import LARGEST_SHARE
from cohortex_amyloid_trees.predictors import APOE, Predictor, Value, axes_of
from cohortex_amyloid_trees.report.judged import PAGE_INCHES
from cohortex_amyloid_trees.scorer import AmyloidTrees

_STEPS = 100
_APOE_PANELS: dict[str, dict[str, Value]] = {
    "APOE e4 non-carrier": {"apoe4_carrier": False, "apoe4_count": 0, "apoe_genotype": "3/3"},
    "APOE e4 carrier": {"apoe4_carrier": True, "apoe4_count": 1, "apoe_genotype": "3/4"},
}


def map_section(scorer: AmyloidTrees, evidence: Evidence) -> Section:
    link = "Calculator: one person's probability, as a page that works offline"
    calculator = Attachment("calculator.html", calculator_page(scorer, simulated=evidence.simulated), link)
    return Section("Probability maps and calculator", [*map(Note, _notes(scorer)), *_maps(scorer), calculator])


def _notes(scorer: AmyloidTrees) -> Iterator[str]:
    if WITH_APOE in scorer.predictor_sets() and WITH_APOE not in scorer.algorithms:
        yield "Too few of the training sample have an APOE genotype, so everyone is scored without it."
    for name, algorithm in scorer.algorithms.items():
        if algorithm.facts.draw_size < scorer.draw_size:
            yield (
                f"The training sample is too small for draws of {scorer.draw_size:,}, so each tree {LABELS[name]} "
                f"was grown on {LARGEST_SHARE:.0%} of it: {algorithm.facts.draw_size:,} people."
            )
        if not algorithm.facts.is_mix_met:
            yield f"Some strata have too few people for `mix`, so others made up the draws {LABELS[name]}."


def _maps(scorer: AmyloidTrees) -> Iterator[Picture]:
    predictors = scorer.trained_predictors
    varied = axes_of(predictors)
    if not varied:
        return
    panels: dict[str, tuple[Algorithm, Mapping[str, Value]]] = {}
    for name, algorithm in scorer.algorithms.items():
        genotypes = _APOE_PANELS if name == WITH_APOE else {"APOE unknown": {}}
        panels |= {title: (algorithm, genotype) for title, genotype in genotypes.items()}

    figure = Figure((PAGE_INCHES * (len(panels) + 0.6) / 3.6, 2.9), layout="constrained")
    plots = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    steps = [np.linspace(*each.span, _STEPS) for each in varied]
    grid = pl.DataFrame({each.name: values.ravel() for each, values in zip(varied, np.meshgrid(*steps), strict=True)})
    for axes, (title, (algorithm, genotype)) in zip(plots, panels.items(), strict=True):
        held = {each.name: each.typical for each in predictors if each not in varied} | dict(genotype)
        probability = algorithm.probability(grid.with_columns(**{name: pl.lit(value) for name, value in held.items()}))
        axes.set(title=title, xlabel=varied[0].label)
        if len(varied) == 2:
            image = _heat_map(axes, steps, probability.to_numpy().reshape(_STEPS, _STEPS), scorer.threshold)
        else:
            axes.plot(steps[0], probability, color=COLOURS[0])
            axes.axhline(scorer.threshold, color="black", linestyle="--", linewidth=1)
            axes.set_ylim(0, 1)
    plots[0].set_ylabel(varied[1].label if len(varied) == 2 else "Probability")
    if len(varied) == 2:
        figure.colorbar(image, ax=plots, label="Probability", pad=0.02)
    caption = f"The mean of {scorer.trees:,} trees. The dashed line is the threshold of {scorer.threshold:g}."
    yield Picture("probability-maps", figure, caption + _held(predictors, varied))


def _heat_map(axes: Axes, steps: list[Any], probability: Any, threshold: float) -> Any:
    if probability.min() < threshold < probability.max():
        axes.contour(*steps, probability, [threshold], colors="black", linestyles="--", linewidths=1)
    extent = (steps[0][0], steps[0][-1], steps[1][0], steps[1][-1])
    return axes.imshow(probability, COLOUR_MAP, vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto")


def _held(predictors: list[Predictor], varied: list[Predictor]) -> str:
    held = [f"{each.name} = {each.typical}" for each in predictors if each not in varied and each.name not in APOE]
    is_graded = any(each.name in APOE and each.kind != "boolean" for each in predictors)
    genotypes = " The genotypes shown are 3/3 and 3/4." if is_graded else ""
    return (f" Held at typical values: {', '.join(held)}." if held else "") + genotypes
