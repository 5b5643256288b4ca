"""Which of many tests are discoveries, at a false discovery rate of 5% (Benjamini and Hochberg, 1995)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.inputs import Bools, Floats, StatsInputError, numbers

FALSE_DISCOVERY_RATE = 0.05


def discoveries(p: ArrayLike, outcomes: Sequence[str], questions: Sequence[str]) -> Bools:
    """Say which tests survive control of the false discovery rate across outcomes.

    A test must pass Benjamini and Hochberg's procedure twice. Its outcome must pass among all the outcomes, each
    judged by Simes's combination of its tests, so that asking more questions gives pure noise no more chances. It
    must itself pass among the tests of its question, so that real answers to one question do not ease another's.
    With one test for each outcome, this is the plain procedure.

    Parameters
    ----------
    p : array-like
        The p value of each test. A missing one is not counted, and is no discovery.
    outcomes, questions : sequence of str
        For each test, what was measured, and what was asked of it, such as its adjusted slope.

    Examples
    --------
    >>> discoveries([0.001, 0.04, 0.3], ["recall", "fluency", "grip"], ["slope"] * 3).tolist()
    [True, False, False]
    """
    values = numbers("p", p)
    if not len(values) == len(outcomes) == len(questions):
        raise StatsInputError("p, outcomes and questions must have the same length.")
    tested = ~np.isnan(values)
    values, outcome, question = values[tested], np.asarray(outcomes)[tested], np.asarray(questions)[tested]
    if np.any((values < 0) | (values > 1)):
        raise StatsInputError("p values must lie from 0 to 1.")

    names = np.unique(outcome)
    # The least of an outcome's adjusted p values is Simes's.
    simes = np.array([_adjusted(values[outcome == name]).min() for name in names])
    survives = np.isin(outcome, names[_adjusted(simes) <= FALSE_DISCOVERY_RATE])
    for name in np.unique(question):
        survives[question == name] &= _adjusted(values[question == name]) <= FALSE_DISCOVERY_RATE

    found = np.zeros(len(tested), bool)
    found[tested] = survives
    return found


def _adjusted(p: Floats) -> Floats:
    """Return Benjamini and Hochberg's adjusted p values. SciPy's take most of a second to import."""
    falling = np.argsort(-p)
    adjusted = np.empty(len(p))
    adjusted[falling] = np.minimum.accumulate(p[falling] * (len(p) / np.arange(len(p), 0, -1)))
    return adjusted
