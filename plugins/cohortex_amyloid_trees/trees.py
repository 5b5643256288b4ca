"""Many decision trees as a few plain arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Inputs = NDArray[np.float32]
"""A row a person. Single precision, as in scikit-learn, so that a threshold can lie between any two values."""

DEEPEST = 6
"""A tree this deep has at most 64 leaves, so a set of them fits in one integer."""


@dataclass(frozen=True)
class Recipe:
    trees: int
    max_depth: int
    min_leaf: int
    inner_folds: int

    @property
    def smallest_draw(self) -> int:
        """With fewer people, a tree that leaves out a fold could not fill two leaves."""
        return math.ceil(2 * self.min_leaf * self.inner_folds / (self.inner_folds - 1))


@dataclass(frozen=True)
class Trees:
    """The nodes of every tree, one tree after another. A leaf is its own left and right child."""

    roots: Indices
    left: Indices
    right: Indices
    column: Indices
    threshold: Floats
    """A value at or below it goes left."""
    share: Floats
    """The share of the node's training people who were positive."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put some sets of trees one after another."""
        starts = np.cumulative_sum([len(part.left) for part in parts], include_initial=True)
        placed = list(zip(parts, starts[:-1], strict=True))
        return cls(
            np.concatenate([part.roots + start for part, start in placed]),
            np.concatenate([part.left + start for part, start in placed]),
            np.concatenate([part.right + start for part, start in placed]),
            np.concatenate([part.column for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            np.concatenate([part.share for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.roots)

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.left == self.right)

    @property
    def tree(self) -> Indices:
        """The tree that each node belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.roots, append=len(self.left)))

    def splits_by_depth(self) -> list[Indices]:
        """Return the nodes that divide people: the roots, then their children, and so on."""
        levels, nodes, is_leaf = [], self.roots, self.is_leaf
        while not is_leaf[nodes].all():
            splits = nodes[~is_leaf[nodes]]
            levels.append(splits)
            nodes = np.r_[self.left[splits], self.right[splits]]
        return levels

    def descend(self, nodes: Indices, inputs: Inputs, people: Indices) -> Indices:
        """Move each of some people one step down from their node."""
        # `take` is quicker than indexing by two arrays, or choosing with `where`.
        values = inputs.ravel().take(people * inputs.shape[1] + self.column.take(nodes))
        goes_left: Bools = values <= self.threshold.take(nodes)
        return np.asarray(np.stack([self.right, self.left], axis=1).take(2 * nodes + goes_left))

    def leaves(self, inputs: Inputs, people: Indices) -> Indices:
        """Return the leaves at which each tree's own row of people arrive."""
        nodes = np.broadcast_to(self.roots[:, None], people.shape)
        for _ in self.splits_by_depth():
            nodes = self.descend(nodes, inputs, people)
        return nodes

    def answers(self, inputs: Inputs, people: Indices) -> Floats:
        """Return each tree's probabilities for its own row of people."""
        return self.share[self.leaves(inputs, people)]
