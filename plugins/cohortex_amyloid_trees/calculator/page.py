"""The calculator as one HTML file that holds the trees."""

from dataclasses import asdict
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib
import numpy as np

from cohortex import Attachment, Block, Evidence, Note, RecallNorms, Section
from cohortex_amyloid_trees.algorithm import LABELS, WITH_APOE, Algorithm
from cohortex_amyloid_trees.calculator.constants import COLOUR_MAP, NORMS, RAVLT_WORDS, RESEARCH_USE, SECTION_TITLE
from cohortex_amyloid_trees.calculator.leaves import blurred, largest_shift
from cohortex_amyloid_trees.model import Model
from cohortex_amyloid_trees.predictors import axes_of
from cohortex_amyloid_trees.settings import TreeSettings


def calculator_section(settings: TreeSettings, model: Model, evidence: Evidence) -> Section:
    blocks: list[Block] = []
    if WITH_APOE in settings.predictor_sets() and WITH_APOE not in model.algorithms:
        blocks.append(Note("Too few of the training sample have an APOE genotype, so everyone is scored without it."))
    page = calculator_page(settings, model, simulated=evidence.simulated, smallest_count=evidence.smallest_count)
    link = "Calculator: one person's probability, as a page that works offline"
    return Section(SECTION_TITLE, [*blocks, Attachment("calculator.html", page, link)])


def calculator_page(settings: TreeSettings, model: Model, *, simulated: bool, smallest_count: int) -> str:
    predictors, shift = model.predictors, largest_shift(settings.min_leaf, smallest_count)
    for_scripts = {
        "algorithms": [_algorithm(name, algorithm, shift) for name, algorithm in reversed(model.algorithms.items())],
        "largestShift": shift,
        "axes": [{"name": each.name, "label": each.label, "span": each.span} for each in axes_of(predictors)],
        "threshold": settings.threshold,
        "norms": {name: asdict(RecallNorms.named(name)) for name in NORMS},
        "trainedNorms": model.recall_norms,
        "colours": matplotlib.colormaps[COLOUR_MAP](np.linspace(0, 1, 101), bytes=True)[:, :3].tolist(),
    }
    folder = files("cohortex_amyloid_trees.calculator")
    page, *scripts = ((folder / name).read_text("utf-8") for name in ("page.html", "model.js", "map.js", "form.js"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(page).render(
        model=for_scripts,
        scripts=scripts,
        predictors=predictors,
        required=settings.required(),
        norms=NORMS,
        most_words=RAVLT_WORDS,
        trees=settings.trees,
        notice=RESEARCH_USE,
        simulated=simulated,
    )


def _algorithm(name: str, algorithm: Algorithm, shift: float) -> dict[str, Any]:
    return {
        "label": LABELS[name],
        "predictors": [
            each.model_dump() | {"indicated": each.indicated, "seen": each.seen and each.span}
            for each in algorithm.predictors
        ],
        "trees": {part: array.tolist() for part, array in vars(blurred(algorithm.trees, shift)).items()},
    }
