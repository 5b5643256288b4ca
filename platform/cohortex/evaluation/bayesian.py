"""Score-positive against score-negative people, and piecewise regression on the score."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import Analysis, Ledger, Measure, binned_curve, bins_for
from cohortex.evaluation.results import Curve, Predictive
from cohortex.formatting import is_small, listed

_DENSITY_BINS = 40
_BY_GROUP = (
    "In the family Gaussian by group, each group had its own residual scale, and the interval was lengthened on the "
    "side of the residuals' longer tail in proportion to their skewness."
)


def compare_groups(analysis: Analysis, measure: Measure, ledger: Ledger) -> None:
    outcome = ledger.outcome(measure)
    try:
        fit = stats.compare_groups(
            measure.values,
            analysis.is_positive,
            analysis.covariates,
            family=measure.family,
            levels=measure.levels,
            priors=analysis.priors(measure),
            rope=measure.rope,
            draws=analysis.settings.draws,
            seed=analysis.seed,
        )
    except stats.StatsInputError as error:
        raise stats.StatsInputError(f"{measure.name} cannot be fitted as {measure.family}. {error}") from None
    outcome.positives, outcome.boundary, outcome.predictive = fit.n_positive, fit.boundary, _predictive(fit.checks)
    remarks = _remarks([measure.note, *fit.notes, analysis.input_note(analysis.covariates)], fit.checks)
    for effect in fit.effects:
        ledger.effect(measure, fit.family, analysis.covariates, **vars(effect), **remarks, question="groups")
    if (draws := fit.draws.get((fit.effect.term, fit.effect.scale))) is not None:
        outcome.posterior = _density(draws)


def fit_piecewise(analysis: Analysis, measure: Measure, ledger: Ledger) -> None:
    z_scored = analysis.settings.piecewise_z_scored
    breakpoint, bounds = _breakpoints(analysis)
    fits = stats.piecewise_regression(
        measure.values,
        analysis.score,
        analysis.piecewise_covariates,
        breakpoint=breakpoint,
        breakpoint_range=bounds,
        z_scored=z_scored,
        robust=not analysis.settings.as_published,
        priors=analysis.priors(measure),
        draws=analysis.settings.draws,
        seed=analysis.seed,
    )
    outcome = ledger.outcome(measure)
    for model, fit in fits.items():
        family = f"piecewise_{model}"
        remarks = _remarks([measure.note, *fit.notes, analysis.input_note(analysis.piecewise_covariates)], fit.checks)
        for effect in fit.effects:
            ledger.effect(measure, family, analysis.piecewise_covariates, **vars(effect), **remarks)
        loo = fit.loo
        for term, value, se in (("elpd", loo.elpd, loo.se), ("elpd_difference", loo.difference, loo.difference_se)):
            columns = {
                "term": term,
                "scale": "elpd",
                "mean": value,
                "sd": se,
                "n": fit.n,
                "reason": loo.reason or fit.reason,
            }
            ledger.effect(measure, family, analysis.piecewise_covariates, **columns)
        if curve := fit.curve:
            # The ends of the curve are the least and the greatest score, which are two people's own.
            x, y, lower, upper = (list(part[2:-2]) for part in (curve.score, curve.mean, curve.lower, curve.upper))
            outcome.fits[model] = Curve(x=x, y=y, lower=lower, upper=upper)
    outcome.piecewise_predictive = _predictive(fits["fixed"].checks)
    known = pl.DataFrame({"outcome": measure.values, "score": analysis.score}).drop_nulls()
    if z_scored:
        known = known.select((pl.all() - pl.all().mean()) / pl.all().std())
    if outcome.fits:
        outcome.means = binned_curve(stats.binned_means(known["outcome"], known["score"], bins_for(known.height)))


def _breakpoints(analysis: Analysis) -> tuple[float, tuple[float, float]]:
    """Return the fixed breakpoint and the range of the free one: the paper's, moved to the threshold in use."""
    if analysis.settings.piecewise_z_scored:
        return 0.5, (0.25, 0.75)
    reach = 0.25 if analysis.is_probability else float(np.std(analysis.score.to_numpy())) or 1.0
    return analysis.threshold, (analysis.threshold - reach, analysis.threshold + reach)


def _remarks(notes: Sequence[str | None], checks: Sequence[stats.PredictiveCheck]) -> dict[str, object]:
    note = " ".join(filter(None, notes))
    return {"note": note or None, "predictive_p": min((check.p for check in checks), default=None)}


def _predictive(checks: Sequence[stats.PredictiveCheck]) -> dict[str, Predictive]:
    return {
        check.group: Predictive(
            labels=list(check.labels),
            observed=[None if is_small(round(share * check.n)) else share for share in check.observed],
            lower=list(check.lower),
            upper=list(check.upper),
        )
        for check in checks
    }


def _density(draws: np.ndarray) -> Curve:
    counts, edges = np.histogram(draws, _DENSITY_BINS)
    smoothed = np.convolve(counts, [1, 4, 6, 4, 1])
    x = edges[0] + (np.arange(len(smoothed)) - 1.5) * (edges[1] - edges[0])
    return Curve(x=list(x), y=list(smoothed / smoothed.max()))


def group_method(analysis: Analysis) -> str:
    adjusted = f"adjusted for {listed(analysis.covariates)}" if analysis.covariates else "with no covariates"
    priors = stats.Priors.parse(analysis.settings.priors)
    own = [f"{measure.name} had {measure.priors}" for measure in analysis.outcomes if measure.priors]
    side = "above" if analysis.output.worse == "higher" else "below"
    method = (
        f"People scoring at or {side} {analysis.threshold:g} were compared with the rest by Bayesian regression, "
        f"{adjusted}, in the likelihood family shown for each outcome, leaving out those with a missing value. Priors, "
        f"on {'standardised' if priors.standardised else 'unstandardised'} variables, were {priors.slope} on slopes, "
        f"{priors.intercept} on intercepts and {priors.sigma} on scales{''.join(f'; {text}' for text in own)}. Each "
        f"posterior has {analysis.settings.draws:,} draws by Pareto-smoothed importance sampling, and was accepted "
        "only with k under 0.5 and an effective sample over half the draws. Unless the table shows another, the region "
        "of practical equivalence (ROPE) was 0.1 SD of the score-negative group, or 0.01 in probability. Evidence of a "
        "difference is strong where the 95% interval lies outside the ROPE, and some where only the mean does. "
        "An interval inside the ROPE is evidence of no difference."
    )
    by_group = any(measure.family == "gaussian_by_group" for measure in analysis.outcomes)
    return " ".join(filter(None, [method, _BY_GROUP if by_group else None, analysis.input_note(analysis.covariates)]))


def piecewise_method(analysis: Analysis) -> str:
    breakpoint, (least, greatest) = _breakpoints(analysis)
    scale = " (both z-scored)" if analysis.settings.piecewise_z_scored else ""
    covariates = f", adjusted for {listed(analysis.piecewise_covariates)}" if analysis.piecewise_covariates else ""
    robust = "" if analysis.settings.as_published else " Intervals were rescaled to HC3 errors and allow for skew."
    return (
        f"Outcomes were regressed on the score{scale} with "
        f"no breakpoint, one fixed at {breakpoint:g} and one free from {least:.3g} to {greatest:.3g}{covariates}. The "
        f"three were compared by leave-one-out expected log predictive density (ELPD).{robust}"
    )
