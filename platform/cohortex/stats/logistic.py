"""Logistic regression by Newton's method."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cohortex.stats.design import ridge_penalties
from cohortex.stats.inputs import Floats

_MOST_STEPS = 500


@dataclass(frozen=True, eq=False)
class LogisticFit:
    coefficients: Floats
    information: Floats
    has_converged: bool


def fit_logistic(design: Floats, case: Floats, control: Floats, penalty: float = 0.0) -> LogisticFit:
    """Fit people who each have a weight as a case and a weight as a control.

    The first column of `design` is the intercept, which the ridge `penalty` spares. The others should be standardised.
    """
    penalties = ridge_penalties(design, penalty)
    coefficients = np.zeros(design.shape[1])
    coefficients[0] = math.log(case.sum() / control.sum())
    for _ in range(_MOST_STEPS):
        risks = expit(design @ coefficients)
        expected = (case + control) * risks
        information = (design.T * (expected * (1 - risks))) @ design + np.diag(penalties)
        step = np.linalg.solve(information, (case - expected) @ design - penalties * coefficients)
        longest = np.abs(step).max()
        # Newton's method can overshoot far from the optimum, so a step moves no coefficient by more than 2.
        coefficients = coefficients + step / max(longest / 2, 1)
        if longest < 1e-7:
            return LogisticFit(coefficients, information, has_converged=True)
    return LogisticFit(coefficients, information, has_converged=False)
