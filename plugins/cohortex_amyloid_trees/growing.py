"""Grow one tree for each draw, at the depth that cross-validation within the draw finds best."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from cohortex_amyloid_trees.accuracy import aucs
from cohortex_amyloid_trees.draws import stratified_folds
from cohortex_amyloid_trees.trees import Bools, Floats, Indices, Inputs, Recipe, Trees

_DRAWS_A_BATCH = 100


class _Learner(DecisionTreeRegressor):  # type: ignore[misc]
    """On a 0/1 target the squared error is half the Gini impurity, so this grows the classifier's tree.

    With so few people, the classifier would spend longer on checking labels and building tags than on growing.
    """

    _tags = DecisionTreeRegressor().__sklearn_tags__()

    def __sklearn_tags__(self) -> Any:
        return self._tags


class Grower:
    def __init__(self, inputs: Inputs, is_positive: Bools, recipe: Recipe, random: np.random.Generator) -> None:
        self._inputs, self._is_positive, self._recipe = inputs, is_positive, recipe
        self._target = is_positive.astype(np.float64)
        self._random = random
        self._learner = _Learner(
            min_samples_leaf=recipe.min_leaf, random_state=np.random.RandomState(random.integers(2**32))
        )

    def grow(self, drawn: Indices, progress: Callable[[float], None] = lambda share: None) -> Trees:
        fitted = []
        for start in range(0, len(drawn), _DRAWS_A_BATCH):
            batch = drawn[start : start + _DRAWS_A_BATCH]
            folds = stratified_folds(self._is_positive[batch], self._recipe.inner_folds, self._random)
            # Rounding makes equally good depths tie exactly, and the shallowest of them then wins.
            depths = self.aucs_by_depth(batch, folds).round(12).argmax(axis=1) + 1
            fitted += self._fit(list(batch), depths.tolist())
            progress(len(fitted) / len(drawn))
        return Trees.from_sklearn(fitted)

    def aucs_by_depth(self, drawn: Indices, folds: Indices) -> Floats:
        """Return each draw's mean AUC over its folds, at each depth from 1.

        A tree holds every shallower one, so one is grown for each fold, and its people are scored at each step down.
        """
        deepest, by_fold = self._recipe.max_depth, []
        for fold in range(self._recipe.inner_folds):
            kept, tested = (drawn[chosen].reshape(len(drawn), -1) for chosen in (folds != fold, folds == fold))
            trees = Trees.from_sklearn(self._fit(list(kept), [deepest] * len(drawn)))
            nodes, scores = trees.roots[:, None], []
            for _ in range(deepest):
                nodes = trees.descend(nodes, self._inputs, tested)
                scores.append(trees.share[nodes])
            by_fold.append(aucs(self._is_positive[tested][:, None], np.stack(scores, axis=1)))
        # A fold with one class favours no depth.
        return np.asarray(np.nan_to_num(by_fold, nan=0.5).mean(axis=0))

    def _fit(self, samples: list[Indices], depths: list[int]) -> list[Any]:
        fitted = []
        with sklearn.config_context(skip_parameter_validation=True):
            for people, depth in zip(samples, depths, strict=True):
                self._learner.max_depth = depth
                fitted.append(self._learner.fit(self._inputs[people], self._target[people], check_input=False).tree_)
        return fitted
