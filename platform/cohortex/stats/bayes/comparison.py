"""The result of a group comparison, made from its posterior."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from cohortex.stats.bayes.continuous import GaussianByGroup
from cohortex.stats.bayes.discrete import even_boundary
from cohortex.stats.bayes.effects import Effect, Scale, Summary
from cohortex.stats.bayes.fitting import GroupModel
from cohortex.stats.bayes.predictive import REPLICATES, PredictiveCheck, check_group, strata
from cohortex.stats.bayes.sampler import Posterior
from cohortex.stats.bayes.separation import separated_boundaries
from cohortex.stats.bayes.skew import allow_for_skew
from cohortex.stats.inputs import Floats, Ints

# Draws of each term on each scale, or None for one that separation leaves to the prior.
TermDraws = dict[tuple[str, Scale], Floats | None]


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """Score-positive against score-negative people. When `reason` is set, nothing in it is estimated.

    Attributes
    ----------
    family : str
        The family that was fitted. If it is not the one asked for, `notes` says why.
    effects : tuple of Effect
        First the term "positive": on the outcome scale, or on the link and then the probability scale. An ordered
        outcome adds a term for each boundary, such as "positive[2|3]".
    n, n_positive : int
        Rows used, and how many of them are score-positive.
    draws : dict of (term, scale) to ndarray
        The posterior draws of each effect that is estimated.
    parameters : dict of str to Summary
        Every parameter of the model, in the units of the data, with no allowance for skew.
    checks : tuple of PredictiveCheck
        For the negative and the positive group.
    boundary : str or None
        For an ordered outcome, the boundary that "positive" refers to: the one that most evenly splits the sample.
    notes : tuple of str
        Sentences that a reader of the effects should see.
    """

    family: str
    effects: tuple[Effect, ...]
    n: int
    n_positive: int
    draws: dict[tuple[str, Scale], Floats] = field(default_factory=dict, repr=False)
    parameters: dict[str, Summary] = field(default_factory=dict)
    checks: tuple[PredictiveCheck, ...] = field(default=(), repr=False)
    boundary: str | None = None
    notes: tuple[str, ...] = ()
    reason: str | None = None

    @property
    def effect(self) -> Effect:
        """The group effect on the scale on which it is graded: the outcome's, or probability."""
        return next(each for each in self.effects if each.term == "positive" and each.scale != "link")


def boundary_names(levels: list[str]) -> list[str]:
    """Name the boundaries between neighbouring levels."""
    return [f"{low}|{high}" for low, high in pairwise(levels)]


def headline_boundary(model: GroupModel) -> int:
    """Return the boundary that the term "positive" refers to."""
    return even_boundary(np.bincount(model.rows.outcome.astype(np.intp)))


def continuous_effect(model: GroupModel, posterior: Posterior, rope: float | None) -> tuple[TermDraws, Effect]:
    """Return the draws of the group effect in the outcome's units, and their summary."""
    draws = model.likelihood.unpack(posterior.points).group[:, 0] * model.units.outcome_scale
    least_p = 0.0
    if isinstance(model.likelihood, GaussianByGroup):
        fit = model.rows.least_squares
        residuals = fit.residuals * model.units.outcome_scale
        draws = allow_for_skew(draws, fit.influence[1], residuals, model.rows.positive == 1)
        _, least_p = fit.wald(np.eye(len(fit.coefficients))[[1]], fit.ordinary)
    effect = Effect.of("positive", "outcome", draws, rope, len(model.rows), posterior)
    return {("positive", "outcome"): draws}, effect.with_p_at_least(least_p)


def discrete_terms(model: GroupModel, posterior: Posterior, boundaries: list[str]) -> TermDraws:
    """Return the link effects, and the differences in the chance of being above each boundary at mean covariates."""
    parameters = model.likelihood.unpack(posterior.points)
    at_mean = np.zeros((len(posterior.points), 1))
    negative, positive = (
        model.likelihood.cell_probabilities(parameters, at_mean, group, np.empty(0))[:, 0] for group in (False, True)
    )
    above = np.cumsum(negative - positive, axis=1).T
    links = _link_effects(model, parameters.group)
    headline = headline_boundary(model)
    terms: TermDraws = {
        ("positive", "link"): links[headline if len(links) > 1 else 0],
        ("positive", "probability"): above[headline],
    }
    for at, name in enumerate(boundaries if len(boundaries) > 1 else ()):
        if len(links) > 1:
            terms[f"positive[{name}]", "link"] = links[at]
        terms[f"positive[{name}]", "probability"] = above[at]
    return terms


def effect_rows(terms: TermDraws, rope: float | None, n: int, posterior: Posterior) -> tuple[Effect, ...]:
    """Sum up each term."""
    effects = [
        Effect(term, scale, n, reason="separation: a group has nobody at one of the two levels")
        if draws is None
        else Effect.of(term, scale, draws, None if scale == "link" else rope, n, posterior)
        for (term, scale), draws in terms.items()
    ]
    links = [effect for effect in effects if effect.scale == "link"]
    if len(links) == 1:
        # One group effect gives every term its sign, and its own scale is the one on which the tail is near normal.
        return tuple(replace(effect, p=links[0].p) for effect in effects)
    return tuple(effects)


def parameter_summaries(
    model: GroupModel, posterior: Posterior, covariates: list[str], boundaries: list[str]
) -> dict[str, Summary]:
    """Sum up every parameter in the units of the data."""
    own = model.likelihood.in_own_units(model.likelihood.unpack(posterior.points), model.units)
    intercepts = [f"threshold[{name}]" for name in boundaries] if model.likelihood.has_thresholds else ["intercept"]
    groups = [f"positive[{name}]" for name in boundaries] if model.likelihood.group_effects > 1 else ["positive"]
    named = [
        *zip(intercepts, own.intercepts.T, strict=True),
        *zip(groups, _link_effects(model, own.group), strict=True),
        *zip(covariates, own.slopes.T, strict=True),
        *own.shapes.items(),
    ]
    return {name: Summary.of(draws) for name, draws in named if draws is not None}


def predictive_checks(
    model: GroupModel,
    posterior: Posterior,
    labels: tuple[str, ...],
    cells: Ints,
    cuts: Floats,
    rng: np.random.Generator,
) -> tuple[PredictiveCheck, ...]:
    """Check the fit in each group. `cells` holds each row's level or bin, and `cuts` are standardised."""
    parameters = model.likelihood.unpack(posterior.points[:REPLICATES])
    checks = []
    for group, positive in (("negative", False), ("positive", True)):
        members = model.rows.positive == positive
        covariates = model.rows.covariates[members]
        residual_scale = np.mean(model.likelihood.residual_scale(parameters, positive))
        pools = strata(covariates @ parameters.slopes.mean(axis=0) / residual_scale)
        pooled = np.array([covariates[pool].mean(axis=0) for pool in pools])
        chances = model.likelihood.cell_probabilities(parameters, parameters.slopes @ pooled.T, positive, cuts)
        checks.append(check_group(group, labels, cells[members], chances, pools, rng))
    return tuple(checks)


def _link_effects(model: GroupModel, group: Floats) -> list[Floats | None]:
    if model.likelihood.group_effects == 1:
        return [group[:, 0]]
    separated = separated_boundaries(model.rows)
    return [None if lacking else draws for draws, lacking in zip(group.T, separated, strict=True)]
