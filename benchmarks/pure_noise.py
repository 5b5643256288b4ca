"""Whole evaluations in which the score has nothing to do with any outcome, for interval_coverage.py."""

import numpy as np
import polars as pl

from cohortex.evaluation.analyse import analyse
from cohortex.evaluation.analysis import Analysis, Measure
from cohortex.evaluation.results import Results
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.flow import Flow
from cohortex.scoring.output import Output
from coverage_outcomes import PEOPLE, SHAPES, people

CONTINUOUS = ("spread ratio 1", "skew", "ceiling", "floor")
EVENT_RATES = (0.03, 0.1, 0.2, 0.5)
LEVEL_SHARES = (0.55, 0.3, 0.1, 0.05)
ORDERED = ("cumulative_probit", "adjacent_category_probit", "adjacent_category_probit_cs")


def battery(rng):
    """Return 19 outcomes in the families that the dictionary would give them."""
    nobody = np.zeros(PEOPLE, int)
    columns = [(SHAPES[shape](rng, nobody), "gaussian_by_group") for shape in 3 * CONTINUOUS]
    columns += [(rng.random(PEOPLE) < rate, "bernoulli") for rate in EVENT_RATES]
    columns += [(rng.choice(4, PEOPLE, p=LEVEL_SHARES), family) for family in ORDERED]
    return [
        Measure(f"outcome {number}", "", pl.Series(values), family) for number, (values, family) in enumerate(columns)
    ]


def noise_effects(rng, positives):
    """Return `effects` for one evaluation. One outcome of each continuous shape also gets slopes and breakpoints."""
    _, _, columns = people(rng, 0)
    covariates = {name: pl.Series(values) for name, values in columns.items()}
    # As with a real risk, most scores are low and the positive ones lie in a long tail.
    score = np.r_[rng.uniform(0.5, 1, positives), rng.beta(1, 3, PEOPLE - positives) / 2]
    outcomes = battery(rng)
    analysis = Analysis(
        Evaluation(thresholds=0.5),
        pl.Series(score),
        output=Output.probability(),
        outcomes=outcomes,
        graded=outcomes[: len(CONTINUOUS)],
        covariates=covariates,
        association_covariates=covariates,
        interactions={"sex": covariates["sex"], "age": covariates["age"] >= 70},
        seed=int(rng.integers(2**32)),
    )
    flow = Flow(people=PEOPLE, left_out={})
    return analyse(analysis, Results(name="noise", label="", role="unknown", thresholds=[0.5], flow=flow)).effects
