"""The trees as the page may hold them, with no count of training people to be worked out.

A leaf's share of 1/13 says that it holds 13 people of whom one is positive, and the shares above it confirm that. So
the page gets no share of an inner node, and each leaf's is moved at random by up to half a person in the smallest
leaf. Whatever the share that a reader sees, a leaf of any size could then have given it.
"""

import hashlib
from dataclasses import replace

import numpy as np

from cohortex_amyloid_trees.trees import Floats, Inputs, Trees

_PROBES = 2000


def largest_shift(min_leaf: int, smallest_count: int) -> float:
    """Return how far a leaf's share may be moved. A study that allows every count gets the exact leaves."""
    return 0.5 / min_leaf if smallest_count > 1 else 0.0


def blurred(trees: Trees, shift: float) -> Trees:
    """Move each leaf's share by up to `shift`, in the direction that undoes the earlier trees' shifts in that leaf."""
    shares = np.where(trees.is_leaf, trees.share, 0.0)
    if shift:
        # The seed follows from the exact shares, so the page is always the same and a reader cannot repeat the draws.
        random = np.random.default_rng(list(hashlib.sha256(trees.share.tobytes()).digest()))
        shares = (shares + _shifts(trees, shift, random)).round(4)
    return replace(trees, share=shares)


def _shifts(trees: Trees, largest: float, random: np.random.Generator) -> Floats:
    shifts = np.where(trees.is_leaf, random.uniform(-largest, largest, len(trees.share)), 0.0)
    everyone = np.broadcast_to(np.arange(_PROBES), (len(trees), _PROBES))
    error = np.zeros(_PROBES)
    for leaves in trees.leaves(_probes(trees, random), everyone):
        reached, places = np.unique(leaves, return_inverse=True)
        adds_to_error = np.bincount(places, weights=error) * shifts[reached] > 0
        shifts[reached[adds_to_error]] *= -1
        error += shifts[leaves]
    return shifts


def _probes(trees: Trees, random: np.random.Generator) -> Inputs:
    """Invent people just to either side of the trees' thresholds, which lie where the training people did."""
    columns = []
    for column in range(trees.column.max() + 1):
        thresholds = trees.threshold[~trees.is_leaf & (trees.column == column)].astype(np.float32)
        near = random.choice(thresholds, _PROBES) if len(thresholds) else np.zeros(_PROBES, np.float32)
        columns.append(np.nextafter(near, random.choice([-np.inf, np.inf], _PROBES).astype(np.float32)))
    return np.column_stack(columns)
