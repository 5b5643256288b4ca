"""Leave-one-out cross-validation by importance sampling (Vehtari, Gelman and Gabry, 2017)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_expit, logsumexp

from cohortex.stats.bayes.hinge import HingeModel
from cohortex.stats.bayes.likelihood import CHUNK
from cohortex.stats.bayes.lines import Lines, with_constant
from cohortex.stats.bayes.pareto import pareto_smooth
from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Floats, Ints

# A row whose log likelihood varies less than this between draws has tame weights, which need no smoothing.
TAME_SD = 0.25
# Below this, the first two moments of the draws give a row's ELPD. The errors in all such rows add up to under 0.01.
NORMAL_SD = 0.1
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
    elpd, spread = _from_moments(model, lines)
    uncertain = np.flatnonzero(~(spread <= NORMAL_SD))
    elpd[uncertain], spread[uncertain] = _from_draws(_with_rows(model, uncertain), lines)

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
        others = np.delete(np.arange(len(elpd)), row)
        refitted, _ = _with_rows(model, others).fit(len(lines.level), rng)
        elpd[row] = _bridged(log_likelihood(refitted, row), log_likelihood(lines, row))
    return elpd - np.log(model.units.outcome_scale), len(influential)


def _from_moments(model: HingeModel, lines: Lines) -> tuple[Floats, Floats]:
    """Return each row's ELPD and the SD of its log likelihood, if its residual and log sigma are jointly normal.

    The ELPD is minus the log of the mean of sigma * exp(residual ** 2 / 2), which then has a closed form.
    """
    log_sigma = np.log(lines.sigma[:, 0])
    mean, variance, covariance = _residual_moments(model, lines, log_sigma - log_sigma.mean())
    # A variance of 1 or more leaves no closed form, and so large an SD that the row is worked out another way.
    with np.errstate(all="ignore"):
        of_residual = (mean + covariance) ** 2 / (1 - variance) - np.log(1 - variance)
        spread = np.sqrt(log_sigma.var() + 2 * mean * covariance + mean**2 * variance + variance**2 / 2)
    return -log_sigma.mean() - (log_sigma.var() + of_residual + np.log(2 * np.pi)) / 2, spread


def _residual_moments(model: HingeModel, lines: Lines, centred: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the mean and variance over the draws of each row's residual in sigmas, and its covariance with `centred`.

    A residual is `weights @ row + bend * max(score - breakpoint, 0)`, so no array needs to hold draws by rows.
    """
    rows = with_constant(model.score, model.covariates, model.outcome)
    weights = np.hstack([-lines.line, np.ones_like(lines.sigma)]) / lines.sigma
    bend, draws = -lines.bend / lines.sigma, len(weights)

    # The bend's part of the residual, times each of: 1, `centred`, and the two parts of the residual.
    with_bend = bend * np.column_stack([np.ones(draws), centred, bend, bend * lines.breakpoint, weights])
    beyond = _mean_beyond(model.score, lines.breakpoint[:, 0], with_bend)
    bend_squared = model.score * beyond[:, 2] - beyond[:, 3]
    mean = rows @ weights.mean(axis=0) + beyond[:, 0]
    square = np.einsum("ij,ij->i", rows @ (weights.T @ weights / draws) + 2 * beyond[:, 4:], rows) + bend_squared
    return mean, square - mean**2, rows @ (centred @ weights / draws) + beyond[:, 1]


def _mean_beyond(scores: Floats, breakpoints: Floats, values: Floats) -> Floats:
    """Return for each score the mean over the draws of their row of values times max(score - breakpoint, 0)."""
    order = np.argsort(breakpoints)
    passed = np.searchsorted(breakpoints[order], scores)
    sums, sums_times_breakpoint = (
        np.cumulative_sum(each[order] / len(order), axis=0, include_initial=True).take(passed, axis=0)
        for each in (values, values * breakpoints[:, None])
    )
    return np.asarray(scores[:, None] * sums - sums_times_breakpoint)


def _from_draws(model: HingeModel, lines: Lines) -> tuple[Floats, Floats]:
    """Return each row's ELPD by plain importance sampling, and the SD of its log likelihood."""
    n = len(model.outcome)
    # Single precision is twice as quick, and its error is far below the draws' own.
    lines = lines.astype(np.float32)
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


def _bridged(without: Floats, including: Floats) -> float:
    """Return a row's ELPD by bridge sampling (Meng and Wong, 1996), given its log likelihood in the draws of two fits.

    Few draws of the fit without an influential row come near it, so their mean likelihood alone would be noisy.
    """

    def imbalance(elpd: float) -> float:
        return float(logsumexp(log_expit(without - elpd)) - logsumexp(log_expit(elpd - including)))

    both = np.r_[without, including]
    return float(brentq(imbalance, both.min(), both.max()))


def _with_rows(model: HingeModel, kept: Ints) -> HingeModel:
    return replace(model, outcome=model.outcome[kept], score=model.score[kept], covariates=model.covariates[kept])


def _total(pointwise: Floats) -> tuple[float, float]:
    return float(pointwise.sum()), float(np.sqrt(len(pointwise) * pointwise.var(ddof=1)))
