"""Every tree's answer for many people, without walking the trees.

A leaf is a box: an interval of each column. For each column and each gap between its thresholds, a table holds as bits
the leaves of each tree that cover that gap. The one bit that a person's columns have in common is their leaf.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cohortex_amyloid_trees.trees import Floats, Indices, Inputs, Trees

# A table grows with the square of its trees, and a batch of votes should stay in the processor's cache.
_TREES_A_TABLE = 500
_VOTES_A_BATCH = 128_000


class Votes:
    def __init__(self, trees: Trees, columns: int) -> None:
        lower, upper = _boxes(trees, columns)
        self._trees, tree = len(trees), trees.tree
        self._tables = []
        for first in range(0, len(trees), _TREES_A_TABLE):
            leaves = trees.is_leaf & (tree >= first) & (tree < first + _TREES_A_TABLE)
            self._tables.append(_Table(tree[leaves] - first, lower[leaves], upper[leaves], trees.share[leaves]))
        self._cuts = [
            np.unique(np.concatenate([table.cuts[column] for table in self._tables])) for column in range(columns)
        ]

    def mean(self, inputs: Inputs) -> Floats:
        distinct, alike = self._distinct(inputs)
        return np.concatenate([np.empty(0), *(votes.mean(axis=1) for votes in self._batches(distinct))])[alike]

    def summary(self, inputs: Inputs) -> dict[str, Floats]:
        """Return the mean, the sample SD and the quartiles of the trees' probabilities."""
        distinct, alike = self._distinct(inputs)
        figures = np.concatenate([np.empty((4, 0)), *map(_summary, self._batches(distinct))], axis=1)
        return dict(zip(("score", "sd", "q25", "q75"), figures[:, alike], strict=True))

    def _distinct(self, inputs: Inputs) -> tuple[Inputs, Indices]:
        """Return one of each set of people whom no threshold divides, and the set that each person is in."""
        first = alike = np.zeros(len(inputs), np.intp)
        for cuts, values in zip(self._cuts, inputs.T, strict=True):
            cell = alike * (len(cuts) + 1) + np.searchsorted(cuts, values)
            _, first, alike = np.unique(cell, return_index=True, return_inverse=True)
        return inputs[first], alike

    def _batches(self, inputs: Inputs) -> Iterator[Floats]:
        people = max(_VOTES_A_BATCH // self._trees, 1)
        for start in range(0, len(inputs), people):
            yield np.hstack([table.votes(inputs[start : start + people]) for table in self._tables])


class _Table:
    def __init__(self, tree: Indices, lower: Floats, upper: Floats, share: Floats) -> None:
        self._share = share
        self._first_leaf = np.searchsorted(tree, np.arange(tree[-1] + 1))
        place = np.arange(len(tree)) - self._first_leaf[tree]
        kind = np.min_scalar_type(1 << int(place.max()))
        bit = kind.type(1) << place.astype(kind)
        self.cuts = [np.unique(bounds[np.isfinite(bounds)]) for bounds in upper.T]
        self._covering: list[NDArray[np.unsignedinteger]] = []
        for cuts, low, high in zip(self.cuts, lower.T, upper.T, strict=True):
            # A leaf's bit is switched on at its first gap, and off after its last.
            switches = np.zeros((len(cuts) + 2, len(self._first_leaf)), kind)
            for gap in (np.searchsorted(cuts, low, "right"), np.searchsorted(cuts, high) + 1):
                np.bitwise_xor.at(switches, (gap, tree), bit)
            self._covering.append(np.bitwise_xor.accumulate(switches, dtype=kind))

    def votes(self, inputs: Inputs) -> Floats:
        leaf, *others = (
            covering[np.searchsorted(cuts, values)]
            for covering, cuts, values in zip(self._covering, self.cuts, inputs.T, strict=True)
        )
        for other in others:
            leaf &= other
        return np.asarray(self._share.take(self._first_leaf + np.bitwise_count(leaf - 1)))


def _boxes(trees: Trees, columns: int) -> tuple[Floats, Floats]:
    """Return for each node the interval of each column that leads to it: above `lower`, and up to `upper`."""
    lower, upper = (np.full((len(trees.left), columns), bound) for bound in (-np.inf, np.inf))
    for nodes in trees.splits_by_depth():
        left, right, column = trees.left[nodes], trees.right[nodes], trees.column[nodes]
        lower[left] = lower[right] = lower[nodes]
        upper[left] = upper[right] = upper[nodes]
        upper[left, column] = lower[right, column] = trees.threshold[nodes]
    return lower, upper


def _summary(votes: Floats) -> Floats:
    trees, mean = votes.shape[1], votes.mean(axis=1)
    # NumPy sorts with vector instructions, which beats the partitioning of `np.percentile`.
    votes.sort(axis=1)
    quartiles = []
    for position in (0.25 * (trees - 1), 0.75 * (trees - 1)):
        below, above = votes[:, int(np.floor(position))], votes[:, int(np.ceil(position))]
        quartiles.append(below + (above - below) * (position % 1))
    votes -= mean[:, None]
    return np.array([mean, np.sqrt(np.square(votes, out=votes).sum(axis=1) / (trees - 1)), *quartiles])
