"""Ordinary least squares, by statsmodels, with its terms addressed by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cohortex.stats.design import require_independent, require_variation
from cohortex.stats.estimate import Estimate, HypothesisTest, require_sample
from cohortex.stats.inputs import Floats


@dataclass(frozen=True)
class Coefficient(Estimate):
    """An estimate from a linear model, with its standard error and the two-sided p value against zero."""

    se: float | None = None
    p: float | None = None


class LeastSquares:
    """A linear model of the outcome on an `intercept` and the named predictors."""

    def __init__(self, outcome: Floats, predictors: Mapping[str, Floats]) -> None:
        from statsmodels.regression.linear_model import OLS

        self.n = len(outcome)
        require_sample(self.n, len(predictors) + 1)
        require_variation("outcome", outcome)
        require_independent(predictors, outcome)
        self.terms = ["intercept", *predictors]
        design = np.column_stack([np.ones(self.n), *predictors.values()])
        # Columns of one length, or the pseudo-inverse would drop a predictor that is merely in small units.
        self._lengths = np.linalg.norm(design, axis=0)
        self._fit = OLS(outcome, design / self._lengths, hasconst=True).fit()
        self.adjusted_r2 = float(self._fit.rsquared_adj)

    def combination(self, weights: Mapping[str, float]) -> Coefficient:
        """Return a weighted sum of the coefficients, with its 95% t interval."""
        result = self._fit.t_test(self._contrast(weights))
        lower, upper = result.conf_int()[0].tolist()
        return Coefficient(result.effect.item(), lower, upper, self.n, se=result.sd.item(), p=result.pvalue.item())

    def coefficient(self, term: str) -> Coefficient:
        """Return one coefficient."""
        return self.combination({term: 1})

    def coefficients(self) -> dict[str, Coefficient]:
        """Return every coefficient."""
        return {term: self.coefficient(term) for term in self.terms}

    def joint_test(self, terms: Sequence[str]) -> HypothesisTest:
        """Return the partial F test that these coefficients are all zero."""
        result = self._fit.f_test(np.array([[float(term == each) for each in self.terms] for term in terms]))
        return HypothesisTest(float(result.fvalue), float(result.pvalue), len(terms), self.n)

    def _contrast(self, weights: Mapping[str, float]) -> Floats:
        contrast = np.zeros(len(self.terms))
        contrast[[self.terms.index(term) for term in weights]] = list(weights.values())
        return np.asarray(contrast / self._lengths)
