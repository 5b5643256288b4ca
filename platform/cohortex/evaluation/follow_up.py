"""Who progressed after their baseline visit, and when."""

from collections.abc import Iterator

import polars as pl

from cohortex.harmonise.derived import years_between
from cohortex.scoring.rows import CohortRows

BASELINE = ("date", "age", "follow_up_years", "diagnosis", "dementia_date", "death_date", "lost_to_follow_up_date")
_WORSE = {"unimpaired": ("mci", "dementia"), "mci": ("dementia",)}


def transitions(baseline: pl.DataFrame, cohort: CohortRows) -> Iterator[tuple[str, pl.DataFrame]]:
    """Give each kind of progression that the cohort can show, with the `years` and `event` of those at risk of it."""
    baseline = baseline.select("participant_id", "visit_number", "score", "sex", *BASELINE)
    if "diagnosis" in cohort.measured:
        visits = cohort.select(BASELINE[:4]).drop_nulls("diagnosis").collect()
        for stage, worse in _WORSE.items():
            at_risk = baseline.filter(diagnosis=stage)
            yield (
                f"{stage} to {' or '.join(worse)}",
                at_risk.join(_by_visits(at_risk, visits, worse), on="participant_id"),
            )
    if "dementia_date" in cohort.measured:
        # Records are taken to be complete up to the latest that anyone has.
        records_end = cohort.tables["participants"].select(pl.col("dementia_date").max()).collect().item()
        end = pl.min_horizontal("dementia_date", "death_date", "lost_to_follow_up_date", pl.lit(records_end))
        timed = baseline.with_columns(
            years=years_between(pl.col("date"), end), event=end.eq_missing(pl.col("dementia_date"))
        )
        yield (
            "no record of dementia to a first record",
            timed.filter(pl.col("years") > 0, pl.col("diagnosis").ne_missing("dementia")),
        )


def _by_visits(at_risk: pl.DataFrame, visits: pl.DataFrame, worse: tuple[str, ...]) -> pl.DataFrame:
    """The event is at the first later visit with a worse diagnosis. Others are followed to their last diagnosis."""
    start = at_risk.select("participant_id", "visit_number", *BASELINE[:3])
    later = visits.join(start, on="participant_id", suffix="_0").filter(
        pl.col("visit_number") > pl.col("visit_number_0")
    )
    years = pl.coalesce(
        years_between(pl.col("date_0"), pl.col("date")),
        *(pl.col(name) - pl.col(f"{name}_0") for name in ("follow_up_years", "age")),
    )
    is_worse = pl.col("diagnosis").is_in(worse)
    # Ages in whole years can put two visits at one time, and an event must come after the start.
    timed = later.with_columns(years=years.clip(lower_bound=0.01)).drop_nulls("years")
    return timed.group_by("participant_id").agg(
        years=pl.coalesce(pl.col("years").filter(is_worse).min(), pl.col("years").max()), event=is_worse.any()
    )
