"""The baseline that a score is set against: a regression on a few predictors, judged on people whom it did not see."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from cohortex.stats.design import DEPENDENCE, expand, ridge_penalties, varies
from cohortex.stats.estimate import require_sample
from cohortex.stats.inputs import Column, Floats, Ints, is_text
from cohortex.stats.logistic import fit_logistic
from cohortex.stats.prognosis import share_below

# On standardised columns. It keeps the fit finite under separation or collinearity, and is too small to do more.
_PENALTY = 0.01
_PEOPLE_FOR_A_LINE = 40
_MOST_PIECES = 8
_FOLDS = 10
_MOST_DEALINGS = 5
_PEOPLE_DEALT = 5_000


def baseline_design(predictors: Mapping[str, Column], people: int, effective: float) -> Floats:
    """Return an intercept and the standardised predictors, a row for each person.

    A predictor called `age` is a broken line. Its pieces grow in number with `effective`, the number of people who
    inform the fit: everyone for a number, and the smaller class for a condition.
    """
    columns = list(expand(predictors).values())
    age = predictors.get("age")
    if age is not None and not is_text(age):
        pieces = min(math.isqrt(int(effective) // _PEOPLE_FOR_A_LINE), _MOST_PIECES)
        knots = np.unique(np.quantile(age, np.arange(1, pieces) / pieces)) if pieces > 1 else ()
        columns += filter(varies, (np.maximum(age - knot, 0) for knot in knots))
    require_sample(people, len(columns) + 1)
    return np.array([np.ones(people), *((each - each.mean()) / each.std() for each in columns)]).T


class LinearBaseline:
    """Least squares of a number.

    Attributes
    ----------
    residuals, held_out_residuals : arrays
        Each person's error from the fit to everyone, and from the fit to everyone else.
    """

    def __init__(self, design: Floats, outcome: Floats) -> None:
        penalties = np.diag(ridge_penalties(design, _PENALTY))
        projection = np.linalg.solve(design.T @ design + penalties, design.T)
        self.residuals: Floats = outcome - design @ (projection @ outcome)
        self.held_out_residuals: Floats = self.residuals / (1 - np.vecdot(design, projection.T))


class LogisticBaseline:
    """Logistic regression in which each person has a weight as a case and a weight as a control.

    Attributes
    ----------
    logits, risks, variances : arrays
        Each person's, from the fit to everyone. A variance includes the person's weight.
    """

    def __init__(self, design: Floats, case: Floats, control: Floats) -> None:
        self._design, self._case, self._control = design, case, control
        self._fit = fit_logistic(design, case, control, _PENALTY)
        self.logits = _predicted(design, self._fit.coefficients)
        self.risks: Floats = expit(self.logits)
        self.variances = (case + control) * self.risks * (1 - self.risks)

    def optimism(self, seed: int) -> float:
        """Return how far the fit's AUC lies above that of cross-fitting.

        Only people of one fold are compared. Predictions pooled over folds would put a weak model below 0.5, since
        whatever one fold has more of, the people that its model was fitted to have less of.
        """
        rows = self._folds(seed)
        design = self._design[rows]
        case, control, variances = (np.append(each, 0)[rows] for each in (self._case, self._control, self.variances))
        # One Newton step from the fit to everyone gives the fit to the other folds.
        others = self._fit.information - (design.mT * variances[:, None]) @ design
        gradients = np.vecmat(case - (case + control) * self.risks[rows], design)
        refitted = self._fit.coefficients - np.linalg.solve(others, gradients[..., None])[..., 0]
        seen, unseen = (_ranked(each, control) for each in (self.logits[rows], _predicted(design, refitted)))
        return float(case.ravel() @ (seen - unseen) * control.sum() / (case.sum(axis=1) @ control.sum(axis=1)))

    def _folds(self, seed: int) -> Ints:
        """Return a row of people for each fold of each dealing. Short folds are filled with -1, who weighs nothing."""
        # In an order of their own, people are dealt alike whatever the order of the rows, and whatever the score.
        people = np.lexsort((self.logits, self._control, self._case))
        people = people[(self._case + self._control)[people] > 0]
        is_case = self._case[people] > self._control[people]
        rng, filling = np.random.default_rng(seed), np.full(-len(people) % _FOLDS, -1)
        dealings = [
            np.concatenate([rng.permutation(people[is_case]), rng.permutation(people[~is_case]), filling])
            for _ in range(np.clip(_PEOPLE_DEALT // len(people), 1, _MOST_DEALINGS))
        ]
        return np.concatenate([dealt.reshape(-1, _FOLDS).T for dealt in dealings])


def beyond_baseline(design: Floats, score: Floats, weights: Floats | float = 1.0) -> Floats | None:
    """Return the part of a score that the baseline's predictors do not give, or None if they give all of it."""
    if not varies(score):
        return None
    standardised = (score - score.mean()) / score.std()
    weighted = design.T * weights
    rest: Floats = standardised - design @ np.linalg.lstsq(weighted @ design, weighted @ standardised)[0]
    return rest if rest.std() > DEPENDENCE else None


def _predicted(design: Floats, coefficients: Floats) -> Floats:
    # People who are alike must tie, though a matrix product may round their rows differently.
    return np.asarray(np.matvec(design, coefficients)).round(9)


def _ranked(scores: Floats, control: Floats) -> Floats:
    """Return the share of the controls who rank below each person, when the folds stand one after another."""
    order = scores.argsort(axis=1)
    is_new = np.diff(np.take_along_axis(scores, order, axis=1), prepend=-np.inf) > 0
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, is_new.cumsum().reshape(order.shape), axis=1)
    return share_below(ranks.ravel(), control.ravel())
