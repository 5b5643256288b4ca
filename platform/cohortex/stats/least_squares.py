"""Least squares with HC3 errors, with its terms addressed by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from cohortex.stats.design import DEPENDENCE, require_independent, require_variation
from cohortex.stats.estimate import Estimate, HypothesisTest, require_sample, t_95
from cohortex.stats.inputs import Floats
from cohortex.stats.sandwich import Sandwich

_NO_SPREAD = "the outcome does not vary among the people who are compared"


@dataclass(frozen=True)
class Coefficient(Estimate):
    """An estimate from a linear model.

    Attributes
    ----------
    se, p : float or None
        The standard error, and the two-sided p value against zero.
    ordinary_p : float or None
        The p value if everyone has the same residual variance.
    """

    se: float | None = None
    p: float | None = None
    ordinary_p: float | None = None


@dataclass(frozen=True)
class JointTest(HypothesisTest):
    """The F test that several coefficients are all zero. `ordinary_p` is as for `Coefficient`."""

    ordinary_p: float | None = None


class LeastSquares:
    """A linear model of the outcome on an `intercept` and the named predictors. Its errors are HC3 if `robust`."""

    def __init__(self, outcome: Floats, predictors: Mapping[str, Floats], *, robust: bool) -> None:
        self.n = len(outcome)
        require_sample(self.n, len(predictors) + 1)
        require_variation("outcome", outcome)
        require_independent(predictors, outcome)
        self.terms = ["intercept", *predictors]
        design = np.array([np.ones(self.n), *predictors.values()]).T
        # Columns of one length, or the pseudo-inverse would drop a predictor that is merely in small units.
        self._lengths = np.linalg.norm(design, axis=0)
        design /= self._lengths
        self._fit = Sandwich(design, outcome)
        self._covariance = self._fit.hc3 if robust else self._fit.ordinary
        self.adjusted_r2 = 1 - self._fit.variance / float(outcome.var(ddof=1))

    def combination(self, weights: Mapping[str, float]) -> Coefficient:
        """Return a weighted sum of the coefficients, with its 95% t interval."""
        contrast = self._contrast(weights)
        if not self._has_spread(contrast[None]):
            return Coefficient.not_estimated(self.n, _NO_SPREAD)
        value, se = float(contrast @ self._fit.coefficients), float(np.sqrt(contrast @ self._covariance @ contrast))
        reach = t_95(self._fit.degrees_of_freedom) * se
        p, ordinary_p = (self._fit.wald(contrast[None], each)[1] for each in (self._covariance, self._fit.ordinary))
        return Coefficient(value, value - reach, value + reach, self.n, se=se, p=p, ordinary_p=ordinary_p)

    def coefficient(self, term: str) -> Coefficient:
        """Return one coefficient."""
        return self.combination({term: 1})

    def coefficients(self) -> dict[str, Coefficient]:
        """Return every coefficient."""
        return {term: self.coefficient(term) for term in self.terms}

    def joint_test(self, terms: Sequence[str]) -> JointTest:
        """Return Wald's F test that these coefficients are all zero."""
        contrasts = np.array([[float(term == each) for each in self.terms] for term in terms])
        if not self._has_spread(contrasts):
            return JointTest.not_estimated(self.n, _NO_SPREAD)
        statistic, p = self._fit.wald(contrasts, self._covariance)
        _, ordinary_p = self._fit.wald(contrasts, self._fit.ordinary)
        return JointTest(statistic, p, len(terms), self.n, ordinary_p=ordinary_p)

    def _has_spread(self, contrasts: Floats) -> bool:
        """Say whether these contrasts have errors above zero, which they lack if all their people are at a floor."""
        own, ordinary = (contrasts @ each @ contrasts.T for each in (self._covariance, self._fit.ordinary))
        return bool(scipy.linalg.eigvalsh(own, ordinary).min() > DEPENDENCE**2)

    def _contrast(self, weights: Mapping[str, float]) -> Floats:
        contrast = np.zeros(len(self.terms))
        contrast[[self.terms.index(term) for term in weights]] = list(weights.values())
        return np.asarray(contrast / self._lengths)
