"""Do the 95% intervals cover the truth 92-98% of the time, and does pure noise yield few discoveries?

python benchmarks/interval_coverage.py [DATA_SETS [WORD]]

Data are drawn from each model, and then so as to break the assumptions of the defaults. WORD keeps only the scenarios
whose names hold it.
"""

import sys
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats as distributions
from scipy.special import expit, ndtr

import cohortex.stats as stats
import coverage_auc
import coverage_outcomes
import coverage_prognosis
import coverage_risk
from pure_noise import noise_effects
from targets import at_least, at_most, finish

DATA_SETS = 500
PEOPLE = 300
POSITIVE_SHARE = 0.2
THRESHOLDS = np.array([-0.8, 0.3, 1.0])
BOUNDARY_EFFECTS = np.array([0.2, 0.5, 0.3])
BREAKPOINTS = {"none": 0.5, "fixed": 0.5, "free": 0.6}
BRIER = distributions.norm(0.5).expect(lambda marker: expit(-marker) ** 2)
MODELS = [*stats.FAMILIES, *(f"piecewise_{name}" for name in BREAKPOINTS)]
NOISE = {f"pure noise, {positives} positive": positives for positives in (10, 45)}


@dataclass(frozen=True)
class Cohort:
    """Invented people, and the true value of each figure that is checked."""

    outcome: np.ndarray
    score: np.ndarray
    age: np.ndarray
    truth: dict[str, float]


def simulate(model, rng, people=PEOPLE, positive_share=POSITIVE_SHARE):
    """Draw a cohort from a Bayesian model. Age is unrounded and confounds the group."""
    positive = np.arange(people) < positive_share * people
    score = 0.5 * (positive + rng.random(people))
    age = rng.normal(64 + 3 * positive, 7.5)
    decades = (age - age.mean()) / 10
    noises = {
        "gaussian_by_group": distributions.norm(0, 1 + positive),
        "gaussian": distributions.norm(),
        "student": distributions.t(4),
        "skew_normal": distributions.skewnorm(-4),
    }
    if model in noises:
        outcome = 50 - 3 * positive - 2 * decades + 10 * noises[model].rvs(people, random_state=rng)
        return Cohort(outcome, score, age, {"positive (outcome)": -3})
    if model.startswith("piecewise_"):
        name = model.removeprefix("piecewise_")
        change = 0 if name == "none" else -14
        outcome = (
            25 - score + change * np.maximum(score - BREAKPOINTS[name], 0) - decades / 2 + rng.normal(0, 2, people)
        )
        truth = {"slope (outcome)": -1} if name == "none" else {"slope_difference (outcome)": change}
        return Cohort(outcome, score, age, truth | ({"breakpoint (score)": 0.6} if name == "free" else {}))

    effect = BOUNDARY_EFFECTS if model.endswith("_cs") else np.full(3, 0.4)
    below = chance_below(model, np.outer(positive, effect) + 0.2 * decades[:, None])
    outcome = (rng.random((people, 1)) > below).sum(axis=1)
    above = -np.diff(chance_below(model, np.outer([0, 1], effect)), axis=0)[0]
    if model == "bernoulli":
        return Cohort(outcome, score, age, {"positive (link)": effect[0], "positive (probability)": above[0]})
    link = "positive[1|2] (link)" if model.endswith("_cs") else "positive (link)"
    return Cohort(outcome, score, age, {link: effect[1], "positive[1|2] (probability)": above[1]})


def chance_below(family, linear):
    """Return the chance of being below each boundary, given each boundary's linear predictor."""
    if family == "bernoulli":
        return expit(0.9 - linear[:, :1])
    if family == "cumulative_probit":
        return ndtr(THRESHOLDS - linear)
    step_up = (ndtr if "probit" in family else expit)(linear - THRESHOLDS)
    odds = np.cumulative_prod(step_up / (1 - step_up), axis=1, include_initial=True)
    return np.cumsum(odds, axis=1)[:, :-1] / odds.sum(axis=1, keepdims=True)


def fit(model, cohort, **settings):
    """Fit a Bayesian model as a user would."""
    data = cohort.outcome, cohort.score, {"age": cohort.age}
    if model.startswith("piecewise_"):
        name = model.removeprefix("piecewise_")
        return stats.piecewise_regression(*data, models=[name], **settings)[name]
    return stats.compare_groups(*data, family=model, fall_back=False, **settings)


def classification_trial(rng):
    """Cases lie one SD above controls on a marker, and the score is the true risk."""
    is_case = rng.random(PEOPLE) < 0.5
    risk = expit(rng.normal(is_case - 0.5))
    at_half, calibration = stats.threshold_metrics(is_case, risk), stats.calibration(is_case, risk)
    return {
        "auc": (stats.auc(is_case, risk), ndtr(0.5**0.5)),
        "balanced_accuracy": (at_half["balanced_accuracy"], ndtr(0.5)),
        "lr_positive": (at_half["lr_positive"], ndtr(0.5) / ndtr(-0.5)),
        "calibration intercept": (calibration.intercept, 0),
        "calibration slope": (calibration.slope, 1),
        "brier": (calibration.brier, BRIER),
    }


def regression_trial(rng):
    """The prediction explains four fifths of the variance, and is biased by half a unit."""
    signal = rng.normal(0, 2, PEOPLE)
    metrics = stats.regression_metrics(signal + rng.normal(size=PEOPLE), signal + 0.5)
    truth = {"r2": 1 - 1.25 / 5, "r2_linear": 0.8, "mae": distributions.foldnorm(0.5).mean()}
    return {name: (metrics[name], value) for name, value in truth.items()}


def model_trial(rng, model, **settings):
    """The data follow the Bayesian model that is fitted."""
    cohort = simulate(model, rng)
    result = fit(model, cohort, seed=int(rng.integers(2**32)), **settings)
    effects = {f"{effect.term} ({effect.scale})": effect for effect in result.effects}
    return {name: (effects.get(name), value) for name, value in cohort.truth.items()}


# Each draws one data set, and returns each checked figure beside its true value.
TRIALS = {
    **{model: partial(model_trial, model=model) for model in MODELS},
    "classification": classification_trial,
    "regression": regression_trial,
    **coverage_outcomes.TRIALS,
    **coverage_auc.TRIALS,
    **coverage_risk.TRIALS,
    **coverage_prognosis.TRIALS,
}


def generator(scenario):
    return np.random.default_rng(zlib.crc32(scenario.encode()))


def coverage(scenario, data_sets, **settings):
    """Return the percentage of intervals that hold the truth. A figure that is not estimated counts as a miss."""
    rng = generator(scenario)
    hits = Counter()
    for _ in range(data_sets):
        for name, (figure, truth) in TRIALS[scenario](rng, **settings).items():
            hits[name] += (
                figure is not None and figure.lower is not None and bool(figure.lower <= truth <= figure.upper)
            )
    return {name: 100 * count / data_sets for name, count in hits.items()}


def false_discoveries(scenario, evaluations):
    """Return the percentage of evaluations of pure noise that have a discovery in any row."""
    rng = generator(scenario)
    return 100 * np.mean([noise_effects(rng, NOISE[scenario])["discovery"].any() for _ in range(evaluations)])


def main():
    data_sets = int(sys.argv[1]) if len(sys.argv) > 1 else DATA_SETS
    word = sys.argv[2] if len(sys.argv) > 2 else ""
    print(f"{data_sets} data sets for each scenario (eight times as many for AUCs), with default priors and draws.")
    for scenario in (each for each in TRIALS if word in each):
        # An AUC takes a millisecond, so its coverage can be measured more finely.
        repeats = 8 * data_sets if scenario in coverage_auc.TRIALS else data_sets
        for name, percentage in coverage(scenario, repeats).items():
            at_least(f"{scenario}, {name}, % covered", percentage, 92)
            at_most(f"{scenario}, {name}, % covered", percentage, 98)
    for scenario in (each for each in NOISE if word in each):
        evaluations = data_sets // 4  # Each is dozens of fits.
        percentage = false_discoveries(scenario, evaluations)
        at_most(f"{scenario}, % of {evaluations} evaluations with a discovery", percentage, round(100 / 14, 2))
    finish()


if __name__ == "__main__":
    main()
