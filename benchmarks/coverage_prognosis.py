"""Simulated scores, follow-up and decline, for checking that the intervals of prognosis and of mixed models cover.

A marker takes one of nine values with equal chance, and both hazards are constant given the marker. So every true
figure is a sum over those values.
"""

from functools import partial

import numpy as np

import cohortex.stats as stats
from cohortex.stats import Estimate

HORIZON = 5
MARKERS = np.linspace(-1.6, 1.6, 9)
LOG_HAZARD_RATIO = 0.8
ONSET_RATES = 0.035 * np.exp(LOG_HAZARD_RATIO * MARKERS)
DEATH_RATES = 0.05 * np.exp(0.3 * MARKERS)
RATES = ONSET_RATES + DEATH_RATES
RISKS = ONSET_RATES / RATES * -np.expm1(-RATES * HORIZON)
COARSE_RISKS = np.where(MARKERS > 0.5, 0.4, 0.1)
THRESHOLD = 0.2
VISITS = 9


def exact_times(rng, people):
    """Onsets and deaths have exact times. A quarter of people would be censored before the horizon."""
    level, onset, death = _lives(rng, people)
    ends = np.array([rng.uniform(1, 17, people), onset, death])
    time, event = ends.min(axis=0), ends.argmin(axis=0)
    concordance = stats.c_index(time, event, MARKERS[level], HORIZON)
    return _figures(level, time, event, None) | {"c_index": (concordance, _true_concordance())}


def yearly_visits(rng, people):
    """An onset is known only to its year, and the horizon is the middle of one. People leave just after a visit."""
    level, onset, death = _lives(rng, people)
    last_visit = rng.geometric(0.07, people).clip(max=VISITS) - 0.5
    ends = np.array([last_visit, onset, death])
    time, event = ends.min(axis=0), ends.argmin(axis=0)
    found_at = np.ceil(time - 0.5) + 0.5
    window = (event == 1) * np.minimum(found_at, 1)
    return _figures(level, np.where(event == 1, found_at - window / 2, time), event, window)


def decline(rng, people, sd_slope):
    """People have one to five visits, and the slope falls by 1 for each unit of the score."""
    person, number = np.nonzero(np.arange(5) < rng.integers(1, 6, (people, 1)))
    years = number + (number > 0) * rng.normal(0, 0.1, len(person))
    score = rng.random(people)[person]
    level, change = rng.normal(0, [[4], [sd_slope]], (2, people))[:, person]
    outcome = 28 + level - 3 * score + (change - 0.2 - score) * years + rng.normal(0, 2, len(person))
    found = stats.mixed_model(outcome, years, person, score).coefficients
    return {term: (found.get(term), truth) for term, truth in {"score": -3, "years": -0.2, "score_x_years": -1}.items()}


def _lives(rng, people):
    level = rng.integers(len(MARKERS), size=people)
    return level, rng.exponential(1 / ONSET_RATES[level]), rng.exponential(1 / DEATH_RATES[level])


def _figures(level, time, event, window):
    one = time, event, RISKS[level], HORIZON, window
    two = time, event, RISKS[level], COARSE_RISKS[level], HORIZON, window
    areas, error = stats.auc_contrast(*two), stats.prediction_error(*one)
    curve = stats.net_benefit(*one, thresholds=[THRESHOLD])
    benefit = None if curve.reason else Estimate(curve.net_benefit[0], curve.lower[0], curve.upper[0], curve.n)
    true_benefit = np.mean((RISKS >= THRESHOLD) * (RISKS - THRESHOLD) / (1 - THRESHOLD))
    cox = stats.cause_specific_cox(time, event, {"marker": MARKERS[level]}, [HORIZON], window)
    risk = None if cox.reason else cox.risks_with_intervals({"marker": MARKERS[[7]]})[0][0]
    return {
        "auc": (areas.first, _true_auc(RISKS)),
        "auc contrast": (areas.difference, _true_auc(RISKS) - _true_auc(COARSE_RISKS)),
        "brier": (error.brier, _true_brier(RISKS)),
        "brier contrast": (stats.brier_contrast(*two).difference, _true_brier(RISKS) - _true_brier(COARSE_RISKS)),
        "ipa": (error.ipa, 1 - _true_brier(RISKS) / _true_brier(RISKS.mean())),
        "observed over expected": (stats.risk_calibration(*one, bins=1).observed_over_expected, 1),
        "net benefit": (benefit, true_benefit),
        "log hazard ratio": (cox.onset.coefficients.get("marker"), LOG_HAZARD_RATIO),
        "absolute risk": (risk, RISKS[7]),
    }


def _wins(scores):
    return (1 + np.sign(scores[:, None] - scores)) / 2


def _true_auc(scores):
    return np.average(_wins(scores), weights=np.outer(RISKS, 1 - RISKS))


def _true_brier(risks):
    return np.mean(RISKS * (1 - risks) ** 2 + (1 - RISKS) * risks**2)


def _true_concordance():
    """A pair counts if one has an onset while the other is followed and has had none, or died while followed."""
    years = (np.arange(1000) + 0.5) * HORIZON / 1000
    followed = np.minimum((17 - years) / 16, 1)
    alive = followed * np.exp(-np.outer(RATES, years))
    died = np.cumsum(DEATH_RATES[:, None] * alive, axis=1) * HORIZON / 1000
    return np.average(_wins(MARKERS), weights=(ONSET_RATES[:, None] * alive) @ (alive + died).T)


TRIALS = {
    "prognosis, 300 people": partial(exact_times, people=300),
    "prognosis, 1,500 people": partial(exact_times, people=1500),
    "prognosis from visits, 600 people": partial(yearly_visits, people=600),
    "decline, 40 people": partial(decline, people=40, sd_slope=0.7),
    "decline, 300 people": partial(decline, people=300, sd_slope=0.7),
    "decline with one slope for all, 100 people": partial(decline, people=100, sd_slope=0),
}
