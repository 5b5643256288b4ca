"""Simulated follow-up by yearly visits and by linked records, for checking that the interval of a risk covers."""

import datetime as dt

import numpy as np
import polars as pl

import cohortex.stats as stats
from cohortex.dictionary import BUILT_IN
from cohortex.scoring import follow_up
from cohortex.scoring.rows import CohortRows

PEOPLE = 300
ONSET_RATE = 0.08
DEATH_RATE = 0.06
LEAVING_SHARE = 0.1
"""Of those seen at a visit, the share who never come back."""
VISITS = 8
LATE_YEARS = 0.04
HORIZONS = (2, 3.5, 5)
RECORDS_END = dt.date(2020, 1, 1)


def between_visits(rng, people=PEOPLE):
    """Onsets are found at visits that come about two weeks after each anniversary. Nobody dies."""
    return _by_visits(rng, people, death_rate=0)


def deaths_between_visits(rng, people=PEOPLE):
    """As `between_visits`, and every death is reported, even years after someone left the study."""
    return _by_visits(rng, people, DEATH_RATE)


def deaths_in_records(rng, people=PEOPLE):
    """Onsets and deaths have exact dates, and people enter from three to ten years before the records end."""
    start, onset, death = _lives(rng, people, DEATH_RATE)
    visits = pl.DataFrame({"participant_id": np.arange(people), "visit_id": 0, "visit_number": 0, "date": start})
    cohort = _cohort(
        visits, dementia_date=_dates(start, np.where(onset < death, onset, 99)), death_date=_dates(start, death)
    )
    return _risks(follow_up.from_records(visits, cohort), map(_true_risk, HORIZONS))


def _by_visits(rng, people, death_rate):
    start, onset, death = _lives(rng, people, death_rate)
    number = np.arange(VISITS)
    years = number + (number > 0) * rng.normal(LATE_YEARS, 0.08, (people, VISITS))
    has_stayed = number < rng.geometric(LEAVING_SHARE, (people, 1))
    person, visit = np.nonzero(has_stayed & (years < death[:, None]))
    years = years[person, visit]
    visits = pl.DataFrame(
        {
            "participant_id": person,
            "visit_id": visit,
            "visit_number": visit,
            "date": _dates(start[person], years),
            "diagnosis": np.where(onset[person] < years, "dementia", "mci"),
        }
    )
    cohort = _cohort(visits, death_date=_dates(start, death), records_end=None)
    followed = follow_up.from_visits(visits.filter(visit_number=0), cohort)
    return _risks(followed, [_true_risk_found(years, death_rate) for years in HORIZONS])


def _lives(rng, people, death_rate):
    """Return each person's day of entry, and their years to the onset and to death."""
    start = np.datetime64("2010-01-01") + rng.integers(0, 7 * 365, people).astype("m8[D]")
    death = rng.exponential(1 / death_rate, people) if death_rate else np.full(people, 99)
    return start, rng.exponential(1 / ONSET_RATE, people), death


def _dates(start, years):
    return start + np.ceil(365.25 * years).astype("m8[D]")


def _cohort(visits, records_end=RECORDS_END, **dates):
    participants = pl.LazyFrame(dates).with_columns(participant_id=pl.int_range(pl.len()))
    tables = {"participants": participants, "visits": visits.lazy()}
    return CohortRows("simulated", tables, BUILT_IN, records_end=records_end)


def _risks(followed, truths):
    risks = stats.cumulative_incidence(followed["years"], followed["event"], HORIZONS, followed["window"])
    return {f"risk by {years:g} years": pair for years, *pair in zip(HORIZONS, risks, truths, strict=True)}


def _true_risk(years):
    """Return the chance of an onset by a time, and before death."""
    rate = ONSET_RATE + DEATH_RATE
    return ONSET_RATE / rate * (1 - np.exp(-rate * years))


def _true_risk_found(years, death_rate):
    """Return the chance of an onset by a time in someone who lives to the next visit, as a trial would count it."""
    visits = np.append(0, np.arange(1, VISITS) + LATE_YEARS)
    onset_before_each = -np.diff(np.exp(-ONSET_RATE * visits.clip(max=years)))
    return onset_before_each @ np.exp(-death_rate * visits[1:])


TRIALS = {
    "onsets between visits": between_visits,
    "deaths, in records": deaths_in_records,
    "onsets between visits, and deaths": deaths_between_visits,
}
