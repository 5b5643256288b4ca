"""Piecewise regression of an outcome on the score, with no, a fixed and a free breakpoint (Azevedo et al., Table 5)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.bayes.breakpoints import TERMS, PiecewiseAnalysis, PiecewiseFit
from cohortex.stats.bayes.effects import Effect, require_rope
from cohortex.stats.bayes.loo import Loo, pointwise_elpd
from cohortex.stats.bayes.priors import Priors
from cohortex.stats.bayes.sampler import require_draws
from cohortex.stats.design import complete_with, varies
from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Covariates, StatsInputError, numbers


def piecewise_regression(
    outcome: ArrayLike,
    score: ArrayLike,
    covariates: Covariates | None = None,
    *,
    breakpoint: float = 0.5,
    breakpoint_range: tuple[float, float] = (0.25, 0.75),
    models: Sequence[str] = ("none", "fixed", "free"),
    z_scored: bool = False,
    robust: bool = True,
    priors: Priors | None = None,
    rope: float | None = None,
    draws: int = 4000,
    seed: int = 0,
) -> dict[str, PiecewiseFit]:
    """Fit a straight line and two lines that meet at a breakpoint, and compare them by leave-one-out ELPD.

    Parameters
    ----------
    outcome, score : array-like
        Numbers.
    covariates : mapping of str to array-like, optional
        What to adjust for. A text column is a set of categories.
    breakpoint : float, default=0.5
        The fixed breakpoint.
    breakpoint_range : (float, float), default=(0.25, 0.75)
        The free breakpoint's uniform prior. It is narrowed if need be to leave three people on either side.
    models : sequence of str, default=("none", "fixed", "free")
    z_scored : bool, default=False
        Z-score the outcome and the score first, as the code behind the paper's Table 5 does. Breakpoints, given and
        estimated, are then in SDs from the mean score, and slopes in SDs of outcome for an SD of score.
    robust : bool, default=True
        Rescale the effects and the curve's band to HC3 errors, which hold when the outcome's spread changes along
        the score. If false, they are those of the model, which has one residual scale.
    priors : Priors, optional
        By default `Priors()`.
    rope : float, optional
        The half-width of the slopes' region of practical equivalence. By default 0.1 SD of the outcome for an SD
        of the score.
    draws : int, default=4000
        Posterior draws, at least 1,000.
    seed : int, default=0

    Returns
    -------
    dict of str to PiecewiseFit
        For each of `models`. One that the data cannot support has a `reason`, and the others are still compared.
    """
    if not set(models) <= set(TERMS):
        raise StatsInputError(f"models must be among {', '.join(TERMS)}, not {models!r}.")
    if not (np.isfinite(breakpoint) and breakpoint_range[0] < breakpoint_range[1]):
        raise StatsInputError("breakpoint must be a number, and breakpoint_range run from low to high.")
    require_rope(rope)
    require_draws(draws)
    (scores, values), others = complete_with(covariates, numbers("score", score), numbers("outcome", outcome))
    if z_scored and varies(scores) and varies(values):
        scores, values = ((each - each.mean()) / each.std(ddof=1) for each in (scores, values))
    analysis = PiecewiseAnalysis(values, scores, others, breakpoint, breakpoint_range, priors or Priors(), rope, robust)

    fits, elpds = {}, {}
    for name in models:
        rng = np.random.default_rng(seed)
        try:
            model = analysis.model(name)
            lines, posterior = model.fit(draws, rng)
        except NotEstimableError as cause:
            effects = tuple(Effect(term, scale, len(values), reason=str(cause)) for term, scale in TERMS[name].items())
            fits[name] = PiecewiseFit(effects, Loo(reason=str(cause)), len(values), reason=str(cause))
            continue
        fits[name] = analysis.result(name, model, lines, posterior, rng)
        try:
            elpds[name] = pointwise_elpd(model, lines, rng)
        except NotEstimableError as cause:
            fits[name] = replace(fits[name], loo=Loo(reason=str(cause)))
    for name, (pointwise, refits) in elpds.items():
        best = max((each for each, _ in elpds.values()), key=lambda each: each.sum())
        fits[name] = replace(fits[name], loo=Loo.of(pointwise, best, refits))
    return fits
