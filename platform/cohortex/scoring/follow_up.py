"""How long each person was followed after their baseline visit, and how that ended.

Follow-up is a frame with a row for each person at risk: the columns of their baseline, and these three.

- `years`: from baseline to the onset, or else for as long as the person is known to have been free of it.
- `event`: `FollowUp.CENSORED`, `ONSET` or `DEATH`.
- `window`: for an onset found at a visit, the years since the visit before. `years` is then the midpoint. Otherwise 0.
"""

import datetime as dt
import math
from collections.abc import Collection

import polars as pl

from cohortex.analysis.evaluated import FollowUp
from cohortex.scoring.rows import KEYS, CohortRows
from cohortex.visits.years import without_noise, years_between

CLOCKS = ("date", "follow_up_years", "age")
AT_BASELINE = " at baseline"
"""Ends the name of a column that holds its value at the baseline visit."""
LATE_SHARE = 0.05
"""Without `records_end`, this share of the records of dementia may have come after the records were complete."""
FEWEST_LATE = 5
OVERDUE = 1.25
"""A visit is overdue after this many times the usual gap, which is the upper quartile of the gaps between visits."""
# Ages in whole years can put two visits at one time, and a later visit must come after the start.
_SOONEST_YEARS = 0.01
_VISITS_METHOD = (
    "In follow-up by visits, progression was a worse diagnosis at a later visit. Its onset was spread evenly over the "
    "time since the visit before, and put at the midpoint in Cox models. Others were followed to their last diagnosis. "
    f"A death competed, as of the last visit, if it came within {OVERDUE:g} times the upper quartile of the "
    "gaps between visits."
)
_RECORDS_METHOD = (
    "In follow-up by records, progression was a first record of dementia. Others were followed to death, to loss or to "
    "the end of the records."
)
_NO_RECORDS_END = (
    "The cohort states no `records_end`, the date up to which its records of dementia are complete. So follow-up was "
    f"ended early, at the first of the latest {LATE_SHARE:.0%} of those records (at least "
    f"{FEWEST_LATE}), and is too long if more than that came late. State the date to use all of it."
)


def by_visits(
    keys: pl.DataFrame, cohort: CohortRows, worse: Collection[str] = ("dementia",), stage: str | None = None
) -> FollowUp:
    """Return `from_visits` in a row for each of some visits. With a `stage`, only those in it are at risk."""
    baseline = keys
    if stage:
        baseline = aligned(cohort.select(["diagnosis"]), keys).filter(diagnosis=stage).select(KEYS)
    return _described(from_visits(baseline, cohort, worse), keys, cohort, _VISITS_METHOD)


def by_records(keys: pl.DataFrame, cohort: CohortRows) -> FollowUp:
    """Return `from_records` in a row for each of some visits."""
    caution = None if cohort.records_end else _NO_RECORDS_END
    return _described(from_records(keys, cohort), keys, cohort, _RECORDS_METHOD, caution)


def aligned(rows: pl.LazyFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each of some visits, in their order. It is null where `rows` lacks the visit."""
    return keys.lazy().join(rows, on=KEYS, how="left", maintain_order="left").collect()


def from_visits(baseline: pl.DataFrame, cohort: CohortRows, worse: Collection[str] = ("dementia",)) -> pl.DataFrame:
    """Follow people from a visit to the first later one with a diagnosis in `worse`, or else to their last diagnosis.

    A death competes if it came before the next visit was overdue. It is placed at the last visit, since nothing is
    known of the diagnosis after that. Someone who died later had already left the study, and is censored like those
    who left and lived.
    """
    visits = _visits_until_onset(baseline, cohort, worse)
    overdue_years = OVERDUE * (visits["gap"].quantile(0.75) or 0)
    died = pl.col("death_date")
    is_recorded = died <= (cohort.records_end or dt.date.max)
    died_in_study = is_recorded & (years_between(pl.col("date"), died) <= overdue_years)

    last_visits = visits.filter(pl.col("participant_id").is_last_distinct())
    window = pl.when("is_worse").then("gap").otherwise(0.0)
    followed = last_visits.select(
        "participant_id",
        years=pl.col("years") - window / 2,
        event=_event(onset=pl.col("is_worse"), death=died_in_study),
        window=window,
    )
    # If some who never came back count as deaths, the others belong in the denominator of those deaths.
    came_back = pl.col("years") > 0
    any_died_first = (~came_back & (pl.col("event") == FollowUp.DEATH)).any()
    followed = followed.filter(came_back | (any_died_first & came_back.any()))
    return baseline.join(followed, on="participant_id", maintain_order="left")


def from_records(baseline: pl.DataFrame, cohort: CohortRows) -> pl.DataFrame:
    """Follow people without dementia from a visit to a first record of it, death, loss or the end of the records."""
    dates = ("date", "dementia_date", "death_date", "lost_to_follow_up_date")
    people = cohort.select([*dates, "diagnosis"]).join(baseline.lazy(), on=KEYS, how="semi")

    last_day = pl.min_horizontal("lost_to_follow_up_date", pl.lit(cohort.records_end or _cautious_end(cohort)))
    end = pl.min_horizontal("dementia_date", "death_date", last_day)
    followed = people.filter(pl.col("diagnosis").ne_missing("dementia"), end > pl.col("date")).select(
        "participant_id",
        years=years_between(pl.col("date"), end),
        # Dementia that was registered only after a death began before it.
        event=_event(onset=pl.col("dementia_date") <= last_day, death=pl.col("death_date") <= last_day),
        window=0.0,
    )
    return baseline.join(followed.collect(), on="participant_id", maintain_order="left")


def years_from_baseline() -> pl.Expr:
    """Return the years since baseline by the first of the `CLOCKS` that both visits have. See `AT_BASELINE`."""
    dates = years_between(pl.col(f"date{AT_BASELINE}"), pl.col("date"))
    others = [without_noise(pl.col(name) - pl.col(name + AT_BASELINE)) for name in CLOCKS[1:]]
    return pl.coalesce(dates, *others)


def _described(
    followed: pl.DataFrame, keys: pl.DataFrame, cohort: CohortRows, method: str, caution: str | None = None
) -> FollowUp:
    rows = aligned(followed.lazy(), keys).select("years", "event", "window")
    return FollowUp(rows, {"death_date", "date"} <= cohort.measured, method, caution)


def _cautious_end(cohort: CohortRows) -> object:
    """Return a date by which the records were still coming in, for a cohort that states no `records_end`.

    Stragglers and mistyped dates lie past the true end. To stop early only loses events, whereas to stop late counts
    people as free of dementia when nobody looked.
    """
    dates = cohort.tables["participants"].select("dementia_date").collect().to_series().drop_nulls()
    return dates.top_k(max(FEWEST_LATE, math.ceil(LATE_SHARE * len(dates)))).min()


def _event(onset: pl.Expr, death: pl.Expr) -> pl.Expr:
    event = pl.when(onset).then(FollowUp.ONSET).when(death).then(FollowUp.DEATH).otherwise(FollowUp.CENSORED)
    return event.cast(pl.Int8)


def _visits_until_onset(baseline: pl.DataFrame, cohort: CohortRows, worse: Collection[str]) -> pl.DataFrame:
    """Return the diagnosed visits from baseline to any onset, in order, with `years`, `gap` and `is_worse`."""
    visits = cohort.select([*CLOCKS, "diagnosis", "death_date"]).drop_nulls("diagnosis")
    start = visits.join(baseline.lazy(), on=KEYS, how="semi").filter(~pl.col("diagnosis").is_in(worse))
    start = start.select("participant_id", "visit_number", *CLOCKS)
    visits = visits.join(start, on="participant_id", suffix=AT_BASELINE)

    visits_since = pl.col("visit_number") - pl.col(f"visit_number{AT_BASELINE}")
    elapsed = years_from_baseline().clip(lower_bound=_SOONEST_YEARS)
    years = pl.when(visits_since == 0).then(0.0).when(visits_since > 0).then(elapsed)
    timed = (
        visits.with_columns(years=years, is_worse=pl.col("diagnosis").is_in(worse))
        .drop_nulls("years")
        .sort("participant_id", "years", "visit_number")
    )
    earlier_onsets = pl.col("is_worse").cum_sum().over("participant_id") - pl.col("is_worse")
    return timed.filter(earlier_onsets == 0).with_columns(gap=pl.col("years").diff().over("participant_id")).collect()
