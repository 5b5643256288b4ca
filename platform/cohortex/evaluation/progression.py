"""Progression by baseline score, and how large a trial would have to be."""

import math

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import USUAL_SHARE, Ledger, estimates_curve
from cohortex.evaluation.results import Progression
from cohortex.formatting import SMALLEST_COUNT
from cohortex.scoring.evaluation import Evaluation, Trial

FEWEST_FOLLOWED = 20
_QUANTILES = (0.25, 0.5, 0.75, 0.9)


def assess_progression(transition: str, people: pl.DataFrame, settings: Evaluation, ledger: Ledger) -> None:
    """`people` has a row for each person at risk: `score`, `age`, `sex`, `years` and `event`."""
    if people.height < FEWEST_FOLLOWED:
        return
    years, event, score = people["years"], people["event"], people["score"].to_numpy()
    is_positive = score >= settings.thresholds[0]
    grid = list(np.arange(0.5, float(np.max(years.to_numpy())), 0.5))
    curves = {
        name: estimates_curve(
            zip(grid, stats.cumulative_risk(years.filter(rows), event.filter(rows), grid), strict=True)
        )
        for name, rows in (("score-negative", ~is_positive), ("score-positive", is_positive))
        if event.filter(rows).sum() >= SMALLEST_COUNT
    }
    ledger.results.progression[transition] = Progression(
        people=people.height,
        events=int(event.sum()),
        median_years=float(np.median(years)),
        curves={name: curve for name, curve in curves.items() if curve},
        trial=settings.trial,
    )

    covariates = {name: people[name] for name in ("age", "sex") if people[name].count() >= USUAL_SHARE * people.height}
    for term, exposure in (("score_positive", is_positive), ("score_sd", score / (score.std(ddof=1) or 1))):
        ratio = stats.hazard_ratio(years, event, exposure, covariates)
        columns = {
            "mean": ratio.value,
            "lower": ratio.lower,
            "upper": ratio.upper,
            "p": ratio.p,
            "n": ratio.n,
            "reason": ratio.reason,
        }
        ledger.fitted(transition, "cox", covariates, term=term, scale="hazard_ratio", **columns)

    thresholds = sorted({*settings.thresholds, *(float(f"{value:.2g}") for value in np.quantile(score, _QUANTILES))})
    for threshold in (None, *thresholds):
        eligible = people if threshold is None else people.filter(pl.col("score") >= threshold)
        ledger.trial(transition=transition, threshold=threshold, **_trial(eligible, people.height, settings.trial))


def _trial(eligible: pl.DataFrame, screened: int, trial: Trial) -> dict[str, object]:
    events = eligible.filter("event", pl.col("years") <= trial.years).height
    (risk,) = stats.cumulative_risk(eligible["years"], eligible["event"], [trial.years])
    row: dict[str, object] = {"n": eligible.height, "events": events}
    if events < SMALLEST_COUNT or not (risk.value and risk.lower and risk.upper):
        return row | {"reason": risk.reason or f"fewer than {SMALLEST_COUNT} events"}
    enrol, fewest, most = (
        stats.trial_size(each, trial.hazard_ratio, trial.power, trial.alpha)
        for each in (risk.value, risk.upper, risk.lower)
    )
    sizes = {
        "enrol": enrol,
        "enrol_lower": fewest,
        "enrol_upper": most,
        "screen": math.ceil(enrol * screened / eligible.height),
    }
    return row | {"risk": risk.value, "lower": risk.lower, "upper": risk.upper} | sizes


def progression_method(trial: Trial) -> str:
    return (
        "Progression was timed to the first later visit with a worse diagnosis, or to a first record of dementia, and "
        "otherwise censored at the last. Risks are Kaplan-Meier estimates, and hazard ratios are from Cox models "
        f"adjusted for age and sex, where {USUAL_SHARE:.0%} of the people have them. "
        f"Trial sizes are for a log-rank test of two equal arms over {trial.years:g} years "
        f"(Schoenfeld), with a hazard ratio of {trial.hazard_ratio:g}, {trial.power:.0%} power and two-sided alpha "
        f"{trial.alpha:g}. They allow nothing for dropping out, and death is treated as censoring."
    )
