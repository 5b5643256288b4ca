"""Adaptive importance sampling, checked by the Pareto k of its weights (Vehtari et al., 2024)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from cohortex.stats.bayes.modes import LogDensity, evaluate
from cohortex.stats.bayes.pareto import pareto_smooth
from cohortex.stats.bayes.proposal import Proposal
from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Floats, Ints, StatsInputError

LARGEST_K = 0.5
ROUNDS = 8
FEWEST_DRAWS = 1000
# Proposals in a round, for each draw wanted.
FEWEST_PROPOSALS, MOST_PROPOSALS = 1.3, 16
MOST_COMPONENTS = 8
REFIT_POINTS = 4000


@dataclass(frozen=True, eq=False)
class Posterior:
    """Equally weighted draws in random order, with the diagnostics of the weights that chose them."""

    points: Floats
    pareto_k: float
    ess: float


def require_draws(draws: int) -> None:
    """Reject a number of draws too small for the ends of a 95% interval."""
    if draws < FEWEST_DRAWS:
        raise StatsInputError(f"draws must be at least {FEWEST_DRAWS}, not {draws}.")


def sample(log_density: LogDensity, proposal: Proposal, draws: int, rng: np.random.Generator) -> Posterior:
    """Draw from a posterior, refitting the proposal until the weights are worth `draws` independent draws.

    After the last round half as many will do. Anything less, or a Pareto k of 0.5 or more, is declined.
    """
    best = None
    size = int(FEWEST_PROPOSALS * draws)
    for attempt in range(ROUNDS):
        points = proposal.draw(size, rng)
        log_ratios = evaluate(log_density, points) - proposal.log_density(points)
        log_weights, pareto_k = pareto_smooth(log_ratios)
        ess = _effective_size(log_weights)
        if pareto_k < LARGEST_K and ess > (best.ess if best else draws / 2):
            best = Posterior(points[rng.permutation(_resample(log_weights, draws, rng))], pareto_k, ess)
            if ess >= draws:
                break
        try:
            proposal = _refit(points, log_ratios, min(2 * attempt + 2, MOST_COMPONENTS), rng)
        except np.linalg.LinAlgError:
            break
        # The first refit usually gains so much that its efficiency is measured before paying for more draws.
        if attempt:
            size = int(draws * np.clip(1.3 * size / ess, FEWEST_PROPOSALS, min(2 * size / draws, MOST_PROPOSALS)))
    if best is None:
        raise NotEstimableError(
            f"not reliably estimated: the sampler did not converge (Pareto k {pareto_k:.2f}, effective draws {ess:.0f})"
        )
    return best


def _effective_size(log_weights: Floats) -> float:
    return float(1 / np.sum(softmax(log_weights) ** 2))


def _resample(log_weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Return rows by systematic resampling, which adds less noise than independent choices."""
    cumulative = np.cumsum(softmax(log_weights))
    return np.searchsorted(cumulative / cumulative[-1], (rng.random() + np.arange(size)) / size)


def _refit(points: Floats, log_ratios: Floats, components: int, rng: np.random.Generator) -> Proposal:
    dimensions = points.shape[1]
    log_ratios = np.maximum(log_ratios, -1e300)
    # When a few points hold all the weight, flattening it moves the proposal part of the way and keeps it wide.
    for _ in range(100):
        if (ess := _effective_size(log_ratios)) >= 20 * dimensions:
            break
        log_ratios = 0.8 * log_ratios
    affordable = int(np.clip(ess / dimensions**2, 1, components))
    return Proposal.fit(points[_resample(log_ratios, REFIT_POINTS, rng)], affordable)
