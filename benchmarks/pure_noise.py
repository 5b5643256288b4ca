"""Whole evaluations in which the score has nothing to do with any outcome, for interval_coverage.py."""

import numpy as np
import polars as pl

from cohortex import Evaluated, Output, Priority, Scope
from cohortex.analysis.run import run_analyses
from cohortex.disclosure.groups import Tally
from cohortex_analyses.outcomes import Association, Groups, Piecewise
from coverage_outcomes import PEOPLE, SHAPES, people

CONTINUOUS = ("spread ratio 1", "skew", "ceiling", "floor")
EVENT_RATES = (0.03, 0.1, 0.2, 0.5)
LEVEL_SHARES = (0.55, 0.3, 0.1, 0.05)
ORDERED = ("cumulative_probit", "adjacent_category_probit", "adjacent_category_probit_cs")


def battery(rng):
    """Return 19 outcomes by name, each with the family that the dictionary would give it."""
    nobody = np.zeros(PEOPLE, int)
    columns = [(SHAPES[shape](rng, nobody), "gaussian_by_group") for shape in 3 * CONTINUOUS]
    columns += [(rng.random(PEOPLE) < rate, "bernoulli") for rate in EVENT_RATES]
    columns += [(rng.choice(4, PEOPLE, p=LEVEL_SHARES), family) for family in ORDERED]
    return {f"outcome_{number}:{family}": values for number, (values, family) in enumerate(columns)}


def noise_effects(rng, positives):
    """Return `effects` for one evaluation. One outcome of each continuous shape also gets slopes and breakpoints."""
    _, _, covariates = people(rng, 0)
    # As with a real risk, most scores are low and the positive ones lie in a long tail.
    score = np.r_[rng.uniform(0.5, 1, positives), rng.beta(1, 3, PEOPLE - positives) / 2]
    outcomes = battery(rng)
    rows = pl.DataFrame({name.partition(":")[0]: values for name, values in outcomes.items()} | covariates)
    everyone = Evaluated.of(
        rows.rename({"education": "education_years"}).with_columns(score=score, is_positive=score >= 0.5),
        pl.int_range(PEOPLE, eager=True).cast(pl.String),
        Tally("noise"),
        output=Output.probability(),
        thresholds=[0.5],
        variables={},
        seed=int(rng.integers(2**32)),
    )
    regressed = list(outcomes)[: len(CONTINUOUS)]
    analyses = [
        Groups(outcomes=list(outcomes)),
        Piecewise(outcomes=regressed),
        Association(outcomes=regressed, interaction_age=70),
    ]
    included = everyone.publish(Priority.HEADLINE)
    scope = Scope(name="noise", label="", role="external", output=everyone.output, thresholds=[0.5], included=included)
    return run_analyses(analyses, everyone, scope)["effects"]
