"""Feature selection, the paper's first phase: trees on repeated draws of 80% of each cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from cohortex import CohortexError, Reference
from cohortex_amyloid_trees.accuracy import aucs, spread
from cohortex_amyloid_trees.draws import Plan, left_out
from cohortex_amyloid_trees.growing import Grower
from cohortex_amyloid_trees.predictors import Predictor, encode
from cohortex_amyloid_trees.trees import Floats, Recipe, Trees

LEAST_KNOWN = 0.8
"""A candidate must be known for this share of a cohort's sample."""
_FEWEST_OF_A_CLASS = 15


@dataclass(frozen=True)
class Cohort:
    name: str
    people: pl.DataFrame
    truth: pl.Series

    @classmethod
    def of(cls, name: str, people: pl.DataFrame, truth: Reference, complete: Sequence[str] = ()) -> Self:
        people = people.filter(truth.value.is_not_null(), *(pl.col(each).is_not_null() for each in complete))
        is_positive = people.select(truth.value).to_series()
        if min(is_positive.sum(), (~is_positive).sum()) < _FEWEST_OF_A_CLASS:
            raise CohortexError(
                f"{name} has under {_FEWEST_OF_A_CLASS} positive or negative people with all that is needed. "
                "Choose cohorts with --cohort, or widen --sample."
            )
        return cls(name, people, is_positive)

    def trees(self, predictors: Sequence[Predictor], recipe: Recipe, seed: int) -> tuple[Trees, Floats]:
        """Return a tree for each draw, and its AUC in the people outside it. The draws depend on the seed alone."""
        filled = self.people.select(pl.col(each.name).fill_null(pl.lit(each.typical)) for each in predictors)
        inputs, is_positive, random = encode(filled, predictors), self.truth.to_numpy(), np.random.default_rng(seed)
        drawn = Plan.of(self.truth.cast(pl.String), len(inputs)).draw(recipe.trees, random)
        outside = left_out(drawn, len(inputs), random)
        trees = Grower(inputs, is_positive, recipe, random).grow(drawn)
        return trees, aucs(is_positive[outside], trees.answers(inputs, outside))

    def predictors(self, names: Sequence[str]) -> list[Predictor]:
        return [Predictor.learn(self.people[name], None) for name in names]

    def usable(self, names: Sequence[str]) -> list[str]:
        known = (self.people[name].drop_nulls() for name in names if name in self.people.columns)
        return [
            values.name for values in known if len(values) >= LEAST_KNOWN * self.people.height and values.n_unique() > 1
        ]


def rank(cohorts: Sequence[Cohort], names: Sequence[str], recipe: Recipe, seed: int) -> pl.DataFrame:
    """Rank variables by `importance`: 1 / depth of their first split (0 if none), averaged over trees and cohorts."""
    rows: dict[str, dict[str, float | None]] = {}
    importances: dict[str, list[float]] = {}
    for cohort in cohorts:
        predictors = cohort.predictors(cohort.usable(names))
        if not predictors:
            raise CohortexError(
                f"In {cohort.name}, no candidate varies and is known for {LEAST_KNOWN:.0%} of the sample."
            )
        trees, _ = cohort.trees(predictors, recipe, seed)
        for each, depths in zip(predictors, first_depths(trees, predictors).T, strict=True):
            present = depths[np.isfinite(depths)]
            importances.setdefault(each.name, []).append(float(np.mean(1 / depths)))
            rows.setdefault(each.name, {}).update(
                {
                    f"{cohort.name}_frequency": len(present) / len(depths),
                    f"{cohort.name}_depth": float(present.mean()) if len(present) else None,
                }
            )
    schema = {"variable": pl.String, "importance": pl.Float64, "cohorts": pl.Int64}
    schema |= {f"{cohort.name}_{part}": pl.Float64 for cohort in cohorts for part in ("frequency", "depth")}
    ranked = [
        {"variable": name, "importance": sum(values) / len(values), "cohorts": len(values), **rows[name]}
        for name, values in importances.items()
    ]
    frame = pl.DataFrame(ranked, schema).sort("importance", "variable", descending=[True, False])
    return frame.select(pl.col("importance").rank("min", descending=True).alias("rank"), pl.all())


def first_depths(trees: Trees, predictors: Sequence[Predictor]) -> Floats:
    """Return how near the root, which is 1, each tree first divides on each predictor. Infinite if it never does."""
    predictor = np.repeat(np.arange(len(predictors)), [len(each.columns) for each in predictors])
    depths, tree = np.full((len(trees), len(predictors)), np.inf), trees.tree
    for depth, nodes in enumerate(trees.splits_by_depth(), start=1):
        np.minimum.at(depths, (tree[nodes], predictor[trees.column[nodes]]), depth)
    return depths


def compare(cohort: Cohort, sets: Sequence[Sequence[str]], recipe: Recipe, seed: int) -> pl.DataFrame:
    """Give each set's AUCs over the same draws, and its differences from the set with the highest median."""
    areas = [cohort.trees(cohort.predictors(names), recipe, seed)[1] for names in sets]
    best = max(areas, key=lambda each: float(np.median(each)))
    rows = [
        {"cohort": cohort.name, "predictors": ", ".join(names), "n": cohort.people.height}
        | dict(zip(("auc", "auc_lower", "auc_upper"), spread(own).values(), strict=True))
        | dict(zip(("difference", "difference_lower", "difference_upper"), spread(own - best).values(), strict=True))
        for names, own in zip(sets, areas, strict=True)
    ]
    return pl.DataFrame(rows).sort("auc", descending=True, maintain_order=True)
