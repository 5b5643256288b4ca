"""Data sets with 10 cases in 300 people, for the coverage of the AUC and the other figures of classification."""

from functools import cache, partial

import numpy as np
from scipy.integrate import quad
from scipy.special import expit, logit, ndtr, ndtri
from scipy.stats import norm

from cohortex import stats

PEOPLE, CASES = 300, 10
PREVALENCE = CASES / PEOPLE
IS_CASE = np.arange(PEOPLE) < CASES


def separation(auc):
    """Return how many SDs apart two normal classes lie for this AUC."""
    return 2**0.5 * ndtri(auc)


def normal_scores(auc, rng):
    """Both classes are normal. A second score adds noise to the first, and a third adds each site's own offset."""
    score = rng.normal(separation(auc) * IS_CASE)
    noisier, site = score + rng.normal(0, 0.7, PEOPLE), rng.integers(3, size=PEOPLE)
    noisier_auc = ndtr(ndtri(auc) / (1 + 0.7**2) ** 0.5)
    return {
        "auc": (stats.auc(IS_CASE, score), auc),
        "auc_within_site": (stats.auc_within_site(IS_CASE, score + site, site), auc),
        "auc_difference": (stats.delong_paired(IS_CASE, score, noisier).difference, auc - noisier_auc),
    }


def skewed_scores(auc, rng):
    """Both classes are exponential, so that cases are far more spread out than controls."""
    score = rng.exponential(np.where(IS_CASE, auc / (1 - auc), 1))
    return {"auc": (stats.auc(IS_CASE, score), auc)}


def true_risk(marker, apart):
    return expit(logit(PREVALENCE) + apart * marker - apart**2 / 2)


@cache
def true_brier(apart):
    """A calibrated score's Brier score is the prevalence times the mean of 1 - risk among cases."""
    return PREVALENCE * quad(lambda marker: (1 - true_risk(marker, apart)) * norm.pdf(marker - apart), -10, 15)[0]


def threshold_and_calibration(rng):
    """People are drawn at random, since predictive values and calibration depend on how many are cases."""
    apart, threshold = separation(0.8), 1.0
    is_case = rng.random(PEOPLE) < PREVALENCE
    marker = rng.normal(apart * is_case)
    sensitivity, specificity = ndtr(apart - threshold), ndtr(threshold)
    true_positives, true_negatives = PREVALENCE * sensitivity, (1 - PREVALENCE) * specificity
    positives = true_positives + (1 - PREVALENCE) * (1 - specificity)
    truth = {
        "accuracy": true_positives + true_negatives,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": true_positives / positives,
        "npv": true_negatives / (1 - positives),
        "lr_positive": sensitivity / (1 - specificity),
        "balanced_accuracy": (sensitivity + specificity) / 2,
    }
    figures = stats.threshold_metrics(is_case, marker, threshold)
    calibration = stats.calibration(is_case, true_risk(marker, apart))
    return {name: (figures[name], value) for name, value in truth.items()} | {
        "calibration intercept": (calibration.intercept, 0),
        "calibration slope": (calibration.slope, 1),
        "brier": (calibration.brier, true_brier(apart)),
    }


def agreement(rng):
    """A second classification calls positive half of the cases and one control in twenty."""
    called = rng.random(PEOPLE) < np.where(IS_CASE, 0.5, 0.05)
    share_called = PREVALENCE * 0.5 + (1 - PREVALENCE) * 0.05
    agreeing = PREVALENCE * 0.5 + (1 - PREVALENCE) * 0.95
    by_chance = PREVALENCE * share_called + (1 - PREVALENCE) * (1 - share_called)
    return {"kappa": (stats.kappa(IS_CASE, called), (agreeing - by_chance) / (1 - by_chance))}


TRIALS = {
    **{f"10 cases, AUC {auc}": partial(normal_scores, auc) for auc in (0.65, 0.8, 0.9, 0.95)},
    **{f"10 cases, skewed, AUC {auc}": partial(skewed_scores, auc) for auc in (0.8, 0.95)},
    "10 cases, threshold and calibration": threshold_and_calibration,
    "10 cases, agreement": agreement,
}
