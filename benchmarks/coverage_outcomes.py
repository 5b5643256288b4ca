"""Outcomes that break the assumptions of a normal model, for the default analyses in interval_coverage.py."""

from functools import cache, partial

import numpy as np

import cohortex.stats as stats

PEOPLE = 300
CHANGE_IN_SLOPE = -14


def normal(rng, positive, ratio):
    return 50 - 3 * positive + 10 * np.where(positive, ratio, 1) * rng.normal(size=len(positive))


def timed_test(rng, positive):
    """Log-normal, with a skewness of 1.75. Positive people take half as long again."""
    return 80 * (1 + positive / 2) * rng.lognormal(0, 0.5, len(positive))


def mmse(rng, positive):
    """Whole points. Two in five negative people are at the ceiling, and positive people have a longer tail."""
    return np.round(31 - rng.gamma(1.5 + positive, 1.3 + positive)).clip(0, 30)


def cdr_sum(rng, positive):
    """Half points. Three in four negative people are at the floor, and one in three positive people."""
    is_impaired = rng.random(len(positive)) < 0.3 + 0.4 * positive
    return np.round(2 * is_impaired * rng.gamma(1.3, 1 + positive)) / 2


SHAPES = {f"spread ratio {ratio:g}": partial(normal, ratio=ratio) for ratio in (0.5, 1, 2, 3)} | {
    "skew": timed_test,
    "ceiling": mmse,
    "floor": cdr_sum,
}


@cache
def group_means(shape):
    """Return the true means of the negative and the positive group, from four million people each."""
    rng = np.random.default_rng(0)
    return [SHAPES[shape](rng, np.full(4_000_000, group)).mean() for group in (0, 1)]


def people(rng, positives):
    """Return who is positive, their scores, and the default covariates, of which age goes with the score."""
    positive = (np.arange(PEOPLE) < positives).astype(int)
    covariates = {
        "age": rng.normal(70 + 3 * positive, 7.5),
        "sex": rng.choice(["female", "male"], PEOPLE),
        "education": rng.normal(14, 3, PEOPLE).round(),
    }
    return positive, 0.5 * (positive + rng.random(PEOPLE)), covariates


def group_trial(rng, shape, positives, **settings):
    positive, score, covariates = people(rng, positives)
    result = stats.compare_groups(
        SHAPES[shape](rng, positive), score, covariates, seed=int(rng.integers(2**32)), **settings
    )
    negative_mean, positive_mean = group_means(shape)
    return {"difference": (result.effect, positive_mean - negative_mean)}


def slope_trial(rng, shape, positives, **settings):
    """The mean is a line or a bent line on the score, and the noise around it has the shape of each person's group."""
    positive, score, covariates = people(rng, positives)
    noise = SHAPES[shape](rng, positive) - np.take(group_means(shape), positive)
    unit = noise[positive == 0].std() / 2
    straight = noise - unit * score
    bent = straight + unit * CHANGE_IN_SLOPE * np.maximum(score - 0.5, 0)

    settings["seed"] = int(rng.integers(2**32))
    fits = stats.piecewise_regression(bent, score, models=["fixed", "free"], **settings)
    (slope,) = stats.piecewise_regression(straight, score, models=["none"], **settings)["none"].effects
    truths = {"slope_below": -unit, "slope_difference": unit * CHANGE_IN_SLOPE, "breakpoint": 0.5}
    return {
        "least squares": (stats.linear_association(straight, score, covariates).slope, -unit),
        "none, slope": (slope, -unit),
        **{
            f"{model}, {effect.term}": (effect, truths[effect.term])
            for model, fit in fits.items()
            for effect in fit.effects
            if effect.term in truths
        },
    }


TRIALS = {
    f"groups, {shape}, {positives} positive": partial(group_trial, shape=shape, positives=positives)
    for shape in SHAPES
    for positives in (10, 45)
} | {
    f"slopes, {shape}, 45 positive": partial(slope_trial, shape=shape, positives=45)
    for shape in ("spread ratio 0.5", "spread ratio 3", "skew", "ceiling")
}
