"""Bayesian comparison of score-positive with score-negative people (Azevedo et al., Statistical Analysis)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.bayes import adequacy, comparison
from cohortex.stats.bayes.comparison import GroupComparison, TermDraws
from cohortex.stats.bayes.effects import ROPE_IN_PROBABILITY, ROPE_IN_SDS, Effect, Scale, require_rope
from cohortex.stats.bayes.families import CONTINUOUS, DISCRETE, FAMILIES
from cohortex.stats.bayes.fitting import GroupModel
from cohortex.stats.bayes.levels import Levels, number_levels
from cohortex.stats.bayes.likelihood import Likelihood
from cohortex.stats.bayes.predictive import bin_labels, histogram_cuts
from cohortex.stats.bayes.priors import Priors
from cohortex.stats.bayes.rows import Rows
from cohortex.stats.bayes.sampler import require_draws
from cohortex.stats.bayes.separation import require_overlap, separated_boundaries
from cohortex.stats.bayes.units import Units
from cohortex.stats.design import complete_with, expand, require_independent, require_variation, varies
from cohortex.stats.estimate import SMALLEST_GROUP, NotEstimableError, require_sample
from cohortex.stats.inputs import Bools, Column, Covariates, Floats, StatsInputError, at_or_above, column, numbers

MOST_LEVELS = 40


def compare_groups(
    outcome: ArrayLike,
    score: ArrayLike,
    covariates: Covariates | None = None,
    *,
    threshold: float = 0.5,
    family: str = "gaussian_by_group",
    levels: Levels | None = None,
    priors: Priors | None = None,
    rope: float | None = None,
    fall_back: bool = True,
    draws: int = 4000,
    seed: int = 0,
) -> GroupComparison:
    """Estimate how an outcome differs between score-positive and score-negative people.

    Parameters
    ----------
    outcome, score : array-like
        The score may also be the group itself, as 0 and 1 or booleans.
    covariates : mapping of str to array-like, optional
        What to adjust for. A text column is a set of categories.
    threshold : float, default=0.5
        A score at or above it is positive.
    family : str, default="gaussian_by_group"
        One of `FAMILIES`. The default gives each group its own residual scale, and its interval allows for skew.
        The adjacent-category families have a logit link unless named `probit`, and one group effect unless they end
        in `_cs`, which gives one for each boundary.
    levels : sequence, optional
        The values of a binary or ordered outcome from lowest to highest. Needed for text. By default 0 and 1 for
        `bernoulli`, and otherwise the numbers that occur.
    priors : Priors, optional
        By default `Priors()`.
    rope : float, optional
        The half-width of the region of practical equivalence. By default 0.1 SD of the outcome in the negative
        group; for a binary or ordered outcome it is a probability, by default 0.01.
    fall_back : bool, default=True
        Where `student` or `skew_normal` cannot describe the outcome, as at a floor that both groups reach, fit
        `gaussian` and say so. If false, such an outcome is not estimated.
    draws : int, default=4000
        Posterior draws, at least 1,000.
    seed : int, default=0

    Returns
    -------
    GroupComparison
        Data that cannot support the model give a result with a `reason`, not an error.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> score, age = rng.random(400), rng.normal(70, 7, 400)
    >>> recall = 60 - 8 * (score >= 0.5) - 0.3 * age + rng.normal(0, 9, 400)
    >>> compare_groups(recall, score, {"age": age}).effect.evidence
    'strong'
    """
    if family not in FAMILIES:
        raise StatsInputError(f"family must be one of {', '.join(FAMILIES)}, not {family!r}.")
    if levels is not None and family in CONTINUOUS:
        raise StatsInputError(f"levels are for binary and ordered outcomes, not for the {family} family.")
    require_rope(rope)
    require_draws(draws)
    read = numbers if family in CONTINUOUS else column
    (values, group), others = complete_with(covariates, read("outcome", outcome), _group(score, threshold))
    analysis = _Analysis(values, group == 1, others, priors or Priors(), rope, draws, seed)
    try:
        if family in CONTINUOUS:
            return analysis.continuous(family, fall_back=fall_back)
        return analysis.discrete(family, levels)
    except NotEstimableError as cause:
        scales: list[Scale] = ["outcome"] if family in CONTINUOUS else ["link", "probability"]
        effects = tuple(Effect("positive", scale, len(values), reason=str(cause)) for scale in scales)
        return GroupComparison(family, effects, len(values), int(group.sum()), reason=str(cause))


def _group(score: ArrayLike, threshold: float) -> Floats:
    scores = numbers("score", score)
    return np.where(np.isnan(scores), np.nan, at_or_above(scores, threshold))


@dataclass(frozen=True, eq=False)
class _Analysis:
    """The complete rows, and the settings that all families share."""

    outcome: Column
    positive: Bools
    covariates: dict[str, Column]
    priors: Priors
    rope: float | None
    draws: int
    seed: int

    def continuous(self, family: str, *, fall_back: bool) -> GroupComparison:
        self._require_data(self.outcome)
        model, names = self._model(CONTINUOUS[family], self.outcome, has_unit=True)
        rng = np.random.default_rng(self.seed)
        notes = adequacy.spread_notes(model.rows) if family == "gaussian" else []
        try:
            adequacy.require_few_ties(family, model.rows)
            posterior = model.fit(self.draws, rng)
            if family == "skew_normal":
                effect = model.likelihood.unpack(posterior.points).group
                notes += adequacy.mean_notes(model.rows, float(effect.mean()), model.units.outcome_scale)
        except NotEstimableError as cause:
            if family.startswith("gaussian") or not fall_back:
                raise
            result = self.continuous("gaussian", fall_back=False)
            return replace(result, notes=(f"Fitted as gaussian, since {family} does not suit: {cause}.", *result.notes))

        rope, controls = self.rope, self.outcome[~self.positive]
        if rope is None and varies(controls):
            rope = ROPE_IN_SDS * float(controls.std(ddof=1))
        elif rope is None:
            notes.append("The outcome is constant in the score-negative group, so there is no ROPE to grade against.")
        terms, summary = comparison.continuous_effect(model, posterior, rope)
        cuts = histogram_cuts(self.outcome)
        cells = np.searchsorted(cuts, self.outcome, "right")
        standard_cuts = model.units.standard_outcome(cuts)
        checks = comparison.predictive_checks(model, posterior, bin_labels(cuts), cells, standard_cuts, rng)
        return replace(
            self._result(family, terms, (summary,), notes),
            parameters=comparison.parameter_summaries(model, posterior, names, []),
            checks=tuple(check.cut_at(cuts) for check in checks),
        )

    def discrete(self, family: str, levels: Levels | None) -> GroupComparison:
        numbered, labels, unused = number_levels(self.outcome, levels, is_binary=family == "bernoulli")
        self._require_data(numbered)
        if len(labels) > MOST_LEVELS:
            raise NotEstimableError(
                f"the outcome has {len(labels)} levels; above {MOST_LEVELS}, treat it as continuous"
            )
        cells = numbered.astype(np.intp)
        model, names = self._model(DISCRETE[family](np.bincount(cells)), numbered, has_unit=False)
        require_overlap(model.rows)
        heavy_tailed = self.priors.slope.distribution != "normal"
        if heavy_tailed and model.likelihood.group_effects > 1 and separated_boundaries(model.rows).any():
            raise NotEstimableError("separation: a group has nobody at one level, which needs a normal slope prior")
        rng = np.random.default_rng(self.seed)
        posterior = model.fit(self.draws, rng)

        boundaries = comparison.boundary_names(labels)
        terms = comparison.discrete_terms(model, posterior, boundaries)
        effects = comparison.effect_rows(terms, self.rope or ROPE_IN_PROBABILITY, len(cells), posterior)
        notes = [f"Levels that nobody has are left out of the scale: {', '.join(unused)}."] if unused else []
        return replace(
            self._result(family, terms, effects, notes),
            parameters=comparison.parameter_summaries(model, posterior, names, boundaries),
            checks=comparison.predictive_checks(model, posterior, tuple(labels), cells, np.empty(0), rng),
            boundary=None if family == "bernoulli" else boundaries[comparison.headline_boundary(model)],
        )

    def _require_data(self, outcome: Floats) -> None:
        require_sample(len(outcome))
        for name, size in (("positive", self.positive.sum()), ("negative", (~self.positive).sum())):
            if size == 0:
                raise NotEstimableError(f"the score-{name} group is empty")
            if size < SMALLEST_GROUP:
                raise NotEstimableError(f"the score-{name} group is too small: fewer than {SMALLEST_GROUP} people")
        require_variation("outcome", outcome)

    def _model(self, likelihood: Likelihood, outcome: Floats, *, has_unit: bool) -> tuple[GroupModel, list[str]]:
        n, positive, covariates = len(outcome), self.positive.astype(np.float64), expand(self.covariates)
        require_sample(n, likelihood.intercepts + likelihood.group_effects + len(covariates) + len(likelihood.shapes))
        require_independent({"the group": positive, **covariates}, outcome if has_unit else None)
        units = Units.of(outcome if has_unit else None, covariates)
        rows = Rows(units.standard_outcome(outcome), positive, units.standard_covariates(covariates, n), np.ones(n))
        return GroupModel(likelihood, self.priors, units, rows), list(covariates)

    def _result(self, family: str, terms: TermDraws, effects: tuple[Effect, ...], notes: list[str]) -> GroupComparison:
        draws = {key: each for key, each in terms.items() if each is not None}
        return GroupComparison(family, effects, len(self.outcome), int(self.positive.sum()), draws, notes=tuple(notes))
