"""The calculator as one HTML file that holds the trees."""

from dataclasses import asdict
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib
import numpy as np

from cohortex import RecallNorms
from cohortex_amyloid_trees.algorithm import LABELS, Algorithm
from cohortex_amyloid_trees.calculator.person import NORMS, RAVLT_WORDS, RESEARCH_USE
from cohortex_amyloid_trees.predictors import axes_of
from cohortex_amyloid_trees.scorer import AmyloidTrees

COLOUR_MAP = "RdBu_r"


def calculator_page(scorer: AmyloidTrees, *, simulated: bool) -> str:
    predictors = scorer.trained_predictors
    model = {
        "algorithms": [_algorithm(name, algorithm) for name, algorithm in reversed(dict(scorer.algorithms).items())],
        "axes": [{"name": each.name, "label": each.label, "span": each.span} for each in axes_of(predictors)],
        "threshold": scorer.threshold,
        "norms": {name: asdict(RecallNorms.named(name)) for name in NORMS},
        "trainedNorms": scorer.trained_norms,
        "colours": matplotlib.colormaps[COLOUR_MAP](np.linspace(0, 1, 101), bytes=True)[:, :3].tolist(),
    }
    folder = files("cohortex_amyloid_trees.calculator")
    page, *scripts = ((folder / name).read_text("utf-8") for name in ("page.html", "model.js", "map.js", "form.js"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(page).render(
        model=model,
        scripts=scripts,
        predictors=predictors,
        required=scorer.required(),
        norms=NORMS,
        most_words=RAVLT_WORDS,
        trees=scorer.trees,
        notice=RESEARCH_USE,
        simulated=simulated,
    )


def _algorithm(name: str, algorithm: Algorithm) -> dict[str, Any]:
    return {
        "label": LABELS[name],
        "predictors": [
            each.model_dump() | {"indicated": each.indicated, "seen": each.seen and each.span}
            for each in algorithm.predictors
        ],
        "trees": {part: array.tolist() for part, array in vars(algorithm.trees).items()},
    }
