"""Progression by baseline score, and how large a trial would have to be."""

import math
from typing import Any

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation import follow_up
from cohortex.evaluation.analysis import USUAL_SHARE, Ledger, estimates_curve
from cohortex.evaluation.results import Curve, Progression
from cohortex.formatting import SMALLEST_COUNT, interval, spelt
from cohortex.scoring.evaluation import Evaluation, Trial
from cohortex.scoring.output import Output
from cohortex.scoring.rows import KEYS, CohortRows
from cohortex.stats.incidence import ONSET

PROGRESSION_VARIABLES = ("age", "sex", "diagnosis")
FEWEST_FOLLOWED = 20
_WORSE = {"unimpaired": ("mci", "dementia"), "mci": ("dementia",)}
_BY_RECORDS = "no record of dementia to a first record"
_QUANTILES = (0.25, 0.5, 0.75, 0.9)
_NO_RECORDS_END = (
    "The cohort states no `records_end`, the date up to which its records of dementia are complete. So follow-up was "
    f"ended early, at the first of the latest {follow_up.LATE_SHARE:.0%} of those records (at least "
    f"{follow_up.FEWEST_LATE}), and is too long if more than that came late. State the date to use all of it."
)


def assess_progression(people: pl.DataFrame, cohort: CohortRows, settings: Evaluation, ledger: Ledger) -> None:
    """Assess each kind of progression that a cohort can show. `people` has each person's baseline visit and score."""
    baseline = people.select(*KEYS, "score", *PROGRESSION_VARIABLES)
    knows_deaths = {"death_date", "date"} <= cohort.measured
    if "diagnosis" in cohort.measured:
        for stage, worse in _WORSE.items():
            followed = follow_up.from_visits(baseline.filter(diagnosis=stage), cohort, worse)
            _assess(f"{stage} to {' or '.join(worse)}", followed, settings, ledger, knows_deaths=knows_deaths)
    if "dementia_date" in cohort.measured:
        followed = follow_up.from_records(baseline, cohort)
        caution = None if cohort.records_end else _NO_RECORDS_END
        _assess(_BY_RECORDS, followed, settings, ledger, knows_deaths=knows_deaths, caution=caution)
    if ledger.results.progression:
        ledger.results.methods.append(_method(settings.trial))


def headline_ratio(effects: pl.DataFrame) -> dict[str, Any] | None:
    """Return the primary evaluation's hazard ratio for one SD of score. Of several, it is the most precise."""
    ratios = effects.filter(evaluation="primary", family="cox", term="score_sd").drop_nulls("mean")
    return next(ratios.sort(pl.col("upper") / pl.col("lower")).iter_rows(named=True), None)


def ratio_in_words(ratio: dict[str, Any]) -> str:
    return f"hazard ratio {interval(ratio)} an SD, from {spelt(ratio['outcome'])}"


def _assess(
    transition: str,
    people: pl.DataFrame,
    settings: Evaluation,
    ledger: Ledger,
    *,
    knows_deaths: bool,
    caution: str | None = None,
) -> None:
    seen_again = people.filter(pl.col("years") > 0)
    if seen_again.height < FEWEST_FOLLOWED:
        return
    output, threshold = ledger.results.output, settings.thresholds[0]
    is_positive = output.is_positive(pl.col("score"), threshold)
    groups = {"score-negative": people.filter(~is_positive), "score-positive": people.filter(is_positive)}
    curves = {name: _curve(group) for name, group in groups.items() if _onsets(group) >= SMALLEST_COUNT}
    ledger.results.progression[transition] = Progression(
        people=people.height,
        events=_onsets(people),
        median_years=float(np.median(seen_again["years"])),
        curves={name: curve for name, curve in curves.items() if curve},
        trial=settings.trial,
        knows_deaths=knows_deaths,
        caution=caution,
    )
    _hazard_ratios(transition, seen_again, threshold, ledger)

    for least in (None, *_trial_thresholds(people["score"], settings, output)):
        eligible = people if least is None else people.filter(output.is_positive(pl.col("score"), least))
        ledger.trial(transition=transition, threshold=least, **_trial(eligible, people.height, settings.trial))


def _onsets(people: pl.DataFrame) -> int:
    return people.filter(event=ONSET).height


def _risks(people: pl.DataFrame, at: list[float]) -> list[stats.Incidence]:
    return stats.cumulative_incidence(people["years"], people["event"], at, people["window"])


def _curve(people: pl.DataFrame) -> Curve | None:
    longest = people.select((pl.col("years") + pl.col("window") / 2).max()).item()
    half_years = np.arange(0.5, longest, 0.5).tolist()
    return estimates_curve(zip(half_years, _risks(people, half_years), strict=True))


def _hazard_ratios(transition: str, people: pl.DataFrame, threshold: float, ledger: Ledger) -> None:
    output, score = ledger.results.output, people["score"].to_numpy()
    exposures = {
        "score_positive": output.is_positive(score, threshold),
        "score_sd": output.oriented(score) / (score.std(ddof=1) or 1),
    }
    covariates = {name: people[name] for name in ("age", "sex") if people[name].count() >= USUAL_SHARE * people.height}
    for term, exposure in exposures.items():
        ratio = stats.hazard_ratio(people["years"], people["event"] == ONSET, exposure, covariates)
        columns = {name: getattr(ratio, name) for name in ("lower", "upper", "p", "n", "reason")}
        ledger.fitted(transition, "cox", covariates, term=term, scale="hazard_ratio", mean=ratio.value, **columns)


def _trial_thresholds(score: pl.Series, settings: Evaluation, output: Output) -> list[float]:
    """Return the stated thresholds and some round quantiles, from the one that admits most people to the fewest."""
    quantiles = output.oriented(np.quantile(output.oriented(score), _QUANTILES))
    rounded = (float(f"{value:.2g}") for value in quantiles)
    return sorted({*settings.thresholds, *rounded}, key=output.oriented)


def _trial(eligible: pl.DataFrame, screened: int, trial: Trial) -> dict[str, object]:
    events = _onsets(eligible.filter(pl.col("years") <= trial.years))
    (risk,) = _risks(eligible, [trial.years])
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


def _method(trial: Trial) -> str:
    return (
        "Progression was a worse diagnosis at a later visit, or a first record of dementia. An onset found at a visit "
        "was spread evenly over the time since the visit before, and put at its midpoint in Cox models. Others were "
        "followed to their last diagnosis, or to loss or the end of the records. Risks are cumulative incidences "
        "(Aalen-Johansen), with any recorded death competing. In follow-up by visits a death competed, as of the last "
        f"visit, if it came within {follow_up.OVERDUE:g} times the upper quartile of the gaps between visits. Hazard "
        f"ratios are from cause-specific Cox models adjusted for age and sex, where {USUAL_SHARE:.0%} of the people "
        f"have them. Trial sizes are for a log-rank test of two equal arms over {trial.years:g} years "
        f"(Schoenfeld), with a hazard ratio of {trial.hazard_ratio:g}, {trial.power:.0%} power and two-sided alpha "
        f"{trial.alpha:g}. They allow nothing for dropping out."
    )
