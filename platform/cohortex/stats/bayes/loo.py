"""Leave-one-out cross-validation by importance sampling (Vehtari, Gelman and Gabry, 2017)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp

from cohortex.stats.bayes.hinge import HingeModel, Lines
from cohortex.stats.bayes.likelihood import CHUNK
from cohortex.stats.bayes.sampler import FEWEST_DRAWS, pareto_smooth
from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Floats

# A row whose log likelihood varies less than this between draws has tame weights, which need no smoothing.
TAME_SD = 0.25
# Draws times rows for those tame weights. A large sample uses fewer draws, which moves its total by about 0.1.
SCREENED_VALUES = 10**7
LARGEST_K = 0.7
MOST_REFITS = 20


@dataclass(frozen=True)
class Loo:
    """A model's expected log predictive density (ELPD) for new people. Higher is better.

    Attributes
    ----------
    elpd, se : float or None
    difference, difference_se : float or None
        From the best of the models compared, for which both are 0.
    refits : int
        Rows too influential for importance sampling, for which the model was fitted again without them.
    reason : str or None
        Why `elpd` is None.
    """

    elpd: float | None = None
    se: float | None = None
    difference: float | None = None
    difference_se: float | None = None
    refits: int = 0
    reason: str | None = None

    @classmethod
    def of(cls, pointwise: Floats, best: Floats, refits: int) -> Self:
        """Sum up each row's ELPD, and its difference from that under the best model."""
        return cls(*_total(pointwise), *_total(pointwise - best), refits)


def pointwise_elpd(model: HingeModel, lines: Lines, rng: np.random.Generator) -> tuple[Floats, int]:
    """Return each row's ELPD, in the outcome's own units, and the number of rows that needed a refit."""
    elpd, spread = _screened(model, lines)

    def log_likelihood(draws: Lines, row: int) -> Floats:
        return draws.log_likelihood(model.outcome[[row]], model.score[[row]], model.covariates[[row]])[:, 0]

    influential = []
    for row in np.flatnonzero(spread > TAME_SD).tolist():
        values = log_likelihood(lines, row)
        log_weights, pareto_k = pareto_smooth(-values)
        elpd[row] = logsumexp(log_weights + values) - logsumexp(log_weights)
        if pareto_k > LARGEST_K:
            influential.append(row)
    if len(influential) > MOST_REFITS:
        raise NotEstimableError(f"not reliably estimated: over {MOST_REFITS} rows each sway the fit")
    for row in influential:
        values = log_likelihood(_without(model, row).fit(len(lines.level), rng)[0], row)
        elpd[row] = logsumexp(values) - np.log(len(values))
    return elpd - np.log(model.units.outcome_scale), len(influential)


def _screened(model: HingeModel, lines: Lines) -> tuple[Floats, Floats]:
    """Return each row's ELPD by plain importance sampling, and the SD of its log likelihood."""
    n = len(model.outcome)
    # Single precision is twice as quick, and its error is far below the draws' own.
    lines = lines[: max(FEWEST_DRAWS, SCREENED_VALUES // n)].astype(np.float32)
    data: list[Any] = [each.astype(np.float32) for each in (model.outcome, model.score, model.covariates)]
    step = max(1, 2 * CHUNK // len(lines.level))
    elpd, spread = np.empty(n), np.empty(n)
    for rows in (slice(start, start + step) for start in range(0, n, step)):
        values = lines.log_likelihood(*(each[rows] for each in data))
        centre = values.mean(axis=0)
        shortfall = np.subtract(centre, values, out=values)
        spread[rows] = np.sqrt(np.vecdot(shortfall.T, shortfall.T) / len(values))
        with np.errstate(over="ignore"):
            elpd[rows] = centre - np.log(np.exp(shortfall, out=shortfall).mean(axis=0), dtype=np.float64)
    return elpd, spread


def _without(model: HingeModel, row: int) -> HingeModel:
    kept = np.arange(len(model.outcome)) != row
    return replace(model, outcome=model.outcome[kept], score=model.score[kept], covariates=model.covariates[kept])


def _total(pointwise: Floats) -> tuple[float, float]:
    return float(pointwise.sum()), float(np.sqrt(len(pointwise) * pointwise.var(ddof=1)))
