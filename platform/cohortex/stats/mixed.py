"""Change over time in a linear mixed model, with a random intercept and slope for each person."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from cohortex.stats.design import complete_with, expand, require_independent, require_variation
from cohortex.stats.estimate import SMALLEST_GROUP, SMALLEST_SAMPLE, Estimate, NotEstimableError, t_95
from cohortex.stats.inputs import Covariates, Floats, column, numbers
from cohortex.stats.least_squares import Coefficient
from cohortex.stats.reml import Reml, RemlFit

# A random effect whose SD is under this share of the residual's has none to speak of.
_SINGULAR = 1e-3


@dataclass(frozen=True)
class VarianceComponents:
    """How people differ from the mean path, and visits from each person's own.

    Attributes
    ----------
    sd_intercept, sd_slope, sd_residual : float
        Of the level at time 0, of the change a year, and of a visit.
    correlation : float or None
        Of level and change. None where either does not vary.
    is_singular : bool
        Whether an SD is 0, or the correlation is 1 or -1. The fixed effects hold all the same.
    """

    sd_intercept: float
    sd_slope: float
    correlation: float | None
    sd_residual: float
    is_singular: bool


@dataclass(frozen=True, eq=False)
class MixedModel:
    """A fitted mixed model.

    Attributes
    ----------
    n, people : int
        Visits used, and the people who made them.
    coefficients : mapping of str to Coefficient
        `intercept`, `score`, `years`, `score_x_years`, and `covariate[NAME]` or `covariate[NAME=CATEGORY]`.
        `score_x_years` is the change a year for one unit of the score. Empty with a `reason`.
    variance : VarianceComponents or None
        None also where fewer than five people have three visits, since a slope then cannot be told from noise.
    reml_criterion : float or None
        Minus twice the restricted log likelihood.
    df : int or None
        Of the t intervals and tests: the people who were seen at two times or more, less the terms.
    reason : str or None
        Why there is no fit.
    """

    n: int
    people: int
    coefficients: Mapping[str, Coefficient] = field(default_factory=dict)
    variance: VarianceComponents | None = None
    reml_criterion: float | None = None
    df: int | None = None
    reason: str | None = None
    _means: Floats | None = field(default=None, repr=False)
    _fit: RemlFit | None = field(default=None, repr=False)

    def mean_at(self, score: float, years: float) -> Estimate:
        """Return the mean outcome at a time for people with a score, at the mean of the visits' covariates."""
        if self._means is None or self._fit is None or self.df is None:
            return Estimate.not_estimated(self.n, self.reason)
        terms = np.concatenate([[1, score, years, score * years], self._means[4:]])
        return _combination(self._fit, terms, self.df, self.n)


def mixed_model(
    outcome: ArrayLike, years: ArrayLike, person: ArrayLike, score: ArrayLike, covariates: Covariates | None = None
) -> MixedModel:
    """Fit `outcome ~ score * years + covariates + (years | person)` by REML, as R's `lmer` does.

    Every argument has a row for each visit. People with one visit count too, but 20 must be seen at two times.

    Parameters
    ----------
    outcome : array-like
    years : array-like
        Since the person's baseline.
    person : array-like of numbers or text
        Who made the visit.
    score : array-like
        The person's score at baseline.
    covariates : mapping of str to array-like, optional
        They adjust the level. To adjust the change too, add a covariate's product with `years`.
    """
    (ids, times, outcomes, scores), others = complete_with(
        covariates,
        column("person", person),
        numbers("years", years),
        numbers("outcome", outcome),
        numbers("score", score),
    )
    n = len(ids)
    is_first = np.ones(n, dtype=bool)
    is_first[1:] = ids[1:] != ids[:-1]
    starts = np.flatnonzero(is_first)
    is_new_time = is_first | (np.diff(times, prepend=math.nan) != 0)
    distinct_times = np.bincount(np.cumsum(is_first) - 1, is_new_time)
    try:
        terms = {"score": scores, "years": times, "score_x_years": scores * times, **expand(others)}
        df = _degrees_of_freedom(int((distinct_times > 1).sum()), len(terms) + 1)
        require_variation("outcome", outcomes)
        if not np.diff(outcomes)[~is_first[1:]].any():
            raise NotEstimableError("each person has the same value at every visit")
        require_variation("score", scores)
        require_independent(terms, outcomes)
        design = np.array([np.ones(n), *terms.values()])
        fit = Reml(outcomes, design, times, starts).fit()
    except NotEstimableError as cause:
        return MixedModel(n, len(starts), reason=str(cause))

    names = ["intercept", *terms]
    coefficients = {name: _combination(fit, row, df, n) for name, row in zip(names, np.eye(len(names)), strict=True)}
    variance = _components(fit, float(times.std())) if (distinct_times > 2).sum() >= SMALLEST_GROUP else None
    return MixedModel(n, len(starts), coefficients, variance, fit.criterion, df, None, design.mean(axis=1), fit)


def _degrees_of_freedom(seen_again: int, terms: int) -> int:
    needed = max(SMALLEST_SAMPLE, 2 * terms)
    if seen_again < needed:
        raise NotEstimableError(f"the sample is too small: at least {needed} people with repeated visits are needed")
    return seen_again - terms


def _combination(fit: RemlFit, weights: Floats, df: int, n: int) -> Coefficient:
    value, se = float(weights @ fit.estimates), math.sqrt(weights @ fit.covariance @ weights)
    reach = t_95(df) * se
    return Coefficient(value, value - reach, value + reach, n, se=se, p=float(2 * stdtr(df, -abs(value) / se)))


def _components(fit: RemlFit, usual_years: float) -> VarianceComponents:
    sd_residual = math.sqrt(fit.residual_variance)
    sd_intercept, sd_slope = np.sqrt(np.diag(fit.random_covariance).clip(min=0)).tolist()
    # A slope is put on the scale of the outcome by the time over which it acts.
    scale = np.array([1, usual_years]) / sd_residual
    relative = fit.random_covariance * np.outer(scale, scale)
    correlation = None
    if np.diag(relative).min() > _SINGULAR**2:
        correlation = float(np.clip(fit.random_covariance[0, 1] / (sd_intercept * sd_slope), -1, 1))
    is_singular = bool(np.linalg.eigvalsh(relative)[0] < _SINGULAR**2)
    return VarianceComponents(sd_intercept, sd_slope, correlation, sd_residual, is_singular)
