"""Pareto smoothing of importance weights (Vehtari et al., 2024). ArviZ has it too, but is slow to import."""

import math

import numpy as np
from scipy.special import exprel, softmax

from cohortex.stats.inputs import Floats

# The shape is drawn towards this, with the weight of so many draws.
_PRIOR_SHAPE, _PRIOR_DRAWS = 0.5, 10


def pareto_smooth(log_ratios: Floats) -> tuple[Floats, float]:
    """Return smoothed log weights, up to a constant, and the Pareto k of their tail: infinite if none can be fitted."""
    if np.isfinite(log_ratios).mean() < 0.25:
        return np.where(np.isfinite(log_ratios), log_ratios, -1e300), np.inf
    size = int(min(len(log_ratios) / 5, 3 * math.sqrt(len(log_ratios))))
    largest = np.argpartition(log_ratios, -size - 1)[-size - 1 :]
    largest = largest[np.argsort(log_ratios[largest])]
    last_below, tail = largest[0], largest[1:]

    with np.errstate(all="ignore"):
        log_weights = log_ratios - log_ratios[tail[-1]]
        cut = np.exp(log_weights[last_below])
        shape, scale = _generalised_pareto(np.exp(log_weights[tail]) - cut)
        exponential = -np.log1p(-(np.arange(size) + 0.5) / size)
        quantiles = scale * exponential * exprel(shape * exponential)
        log_weights[tail] = np.minimum(np.log(cut + quantiles), 0)
    is_flat = log_ratios[tail[0]] == log_ratios[tail[-1]]
    return (log_ratios, np.inf) if is_flat or np.isnan(log_weights).any() else (log_weights, shape)


def _generalised_pareto(excesses: Floats) -> tuple[float, float]:
    """Return the shape and scale of some sorted values, by Zhang and Stephens' (2009) mean over a grid."""
    n, points = len(excesses), 30 + math.isqrt(len(excesses))
    first_quartile = excesses[int(n / 4 + 0.5) - 1]
    grid = 1 / excesses[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * first_quartile)
    shapes = np.log1p(-grid[:, None] * excesses).mean(axis=1)
    ratio = grid @ softmax(n * (np.log(-grid / shapes) - shapes))
    shape = float(np.log1p(-ratio * excesses).mean())
    return (n * shape + _PRIOR_DRAWS * _PRIOR_SHAPE) / (n + _PRIOR_DRAWS), float(-shape / ratio)
