"""Fit only the head, by ridge regression on the frozen backbone's features."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

from cohortex import ModelError
from cohortex_fundus_caide.examples import Examples
from cohortex_fundus_caide.features import Features

_PENALTIES = np.logspace(0, 6, 25)
# In SDs of a typical feature. A unit that is almost dead in training would otherwise be scaled up without limit.
_LEAST_SPREAD = 0.05


def fit_head(features: Features, examples: Examples, report: Callable[[float], None]) -> float:
    """Set the network's head, and return the penalty, which is chosen by leaving out one person at a time.

    The head is linear, so the score of a person's mean features is the mean of their eyes' scores.
    """
    head = features.network.head
    _, first, person = np.unique(examples.person, return_index=True, return_inverse=True)
    people = np.zeros((len(first), head.in_features))
    for index, found in enumerate(features.of(examples.paths)):
        if isinstance(found, str):
            raise ModelError("A photograph was changed or removed during training. Run again.")
        people[person[index]] += examples.weight[index] * found
        report((index + 1) / len(person))
    return regress(head, people, examples.target[first])


def regress(head: torch.nn.Linear, rows: NDArray[np.float64], target: NDArray[np.float64]) -> float:
    """Set a head to the ridge regression of a target on rows of features, and return the penalty."""
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    if not spread.any():
        raise ModelError("The backbone gives every training photograph the same features. Are they copies of one file?")
    spread = np.maximum(spread, _LEAST_SPREAD * np.median(spread[spread > 0]))
    ridge = RidgeCV(_PENALTIES).fit((rows - centre) / spread, target)
    weights = ridge.coef_ / spread
    with torch.no_grad():
        head.weight[0] = torch.from_numpy(weights)
        head.bias[0] = float(ridge.intercept_ - weights @ centre)
    return float(ridge.alpha_)
