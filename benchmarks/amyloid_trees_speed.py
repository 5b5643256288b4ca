"""Training against `GridSearchCV`, and scoring against `predict_proba` tree by tree. Each side has one thread."""

import resource
import sys

import numpy as np
import polars as pl
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from cohortex import Training
from cohortex.scoring.apply import BATCH_ROWS
from cohortex_amyloid_trees.scorer import AmyloidTrees
from targets import at_least, at_most, fastest, finish

TRAINED_ON, TIMED_TREES, SCORED = 618, 25, 500_000


def invent(people: int, seed: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Ages and z-scores are not rounded, so that few people share a result."""
    random = np.random.default_rng(seed)
    age, recall, carrier = random.normal(72, 7, people), random.normal(-0.5, 1.1, people), random.random(people) < 0.4
    odds = np.exp(-0.9 + 0.06 * (age - 72) - 0.5 * recall + 1.6 * carrier)
    rows = pl.DataFrame({"age": age, "recall_z": recall, "apoe4_carrier": carrier})
    return rows, (random.random(people) < odds / (1 + odds)).astype(float)


def draws(scorer: AmyloidTrees) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.choice(TRAINED_ON, scorer.draw_size, replace=False) for _ in range(scorer.trees)]


def time_training(training: Training) -> None:
    scorer = AmyloidTrees(trees=TIMED_TREES)
    tree = DecisionTreeClassifier(min_samples_leaf=scorer.min_leaf)
    search = GridSearchCV(tree, {"max_depth": range(1, scorer.max_depth + 1)}, scoring="roc_auc", cv=scorer.inner_folds)

    def with_grid_search() -> None:
        for predictors in scorer.predictor_sets().values():
            inputs = training.rows.select(predictors).cast(pl.Float32).to_numpy()
            for drawn in draws(scorer):
                search.fit(inputs[drawn], training.target[drawn])

    slow, fast = fastest(with_grid_search, lambda: scorer.fit(training), rounds=2)
    print(f"Two algorithms of {TIMED_TREES} trees: {slow:.2f} s against {fast:.3f} s")
    at_least("amyloid_trees training, times as fast as GridSearchCV", slow / fast, 10)


def time_scoring(training: Training) -> None:
    scorer = AmyloidTrees()
    scorer.fit(training)
    rows, _ = invent(SCORED, seed=1)
    (fast,) = fastest(lambda: [scorer.predict(batch) for batch in rows.iter_slices(BATCH_ROWS)], rounds=2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    # The baseline has trees as deep as those with APOE. The scorer also gives everyone the probability without it.
    own = scorer.trained.algorithms["with_apoe"].trees
    depths = np.ones(len(own), int)
    for depth, nodes in enumerate(own.splits_by_depth(), start=1):
        depths[own.tree[nodes]] = depth
    trained_on, inputs = (frame.cast(pl.Float32).to_numpy(order="c") for frame in (training.rows, rows))
    trees = [
        DecisionTreeClassifier(max_depth=depth, min_samples_leaf=scorer.min_leaf).fit(
            trained_on[drawn], training.target[drawn]
        )
        for depth, drawn in zip(depths, draws(scorer), strict=True)
    ]

    def tree_by_tree() -> None:
        for start in range(0, SCORED, BATCH_ROWS):
            votes = np.array([tree.predict_proba(inputs[start : start + BATCH_ROWS])[:, 1] for tree in trees])
            votes.mean(axis=0), votes.std(axis=0, ddof=1), np.percentile(votes, [25, 75], axis=0)

    (slow,) = fastest(tree_by_tree, rounds=1)
    print(f"{SCORED:,} people, {scorer.trees:,} trees: {slow:.1f} s against {fast:.1f} s")
    at_least("amyloid_trees scoring, times as fast as predict_proba and np.percentile", slow / fast, 3)
    at_most("amyloid_trees scoring, peak GB", peak / 1e9, 2)


def main() -> None:
    rows, target = invent(TRAINED_ON, seed=0)
    training = Training(rows, target, np.zeros(TRAINED_ON, bool), seed=0)
    time_training(training)
    time_scoring(training)
    finish()


if __name__ == "__main__":
    main()
