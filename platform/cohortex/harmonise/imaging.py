"""The tables of MRI scans, PET scans and photographs."""

import polars as pl

from cohortex.dictionary.brain import BRAIN_FEATURES, CORTICAL_FEATURES, atlas_of
from cohortex.harmonise.clocks import CLOCKS, TIMES
from cohortex.harmonise.derived import DAYS_A_YEAR, filled
from cohortex.harmonise.matching import PERSON, VISIT, gap_days, of_their_visits

# With a space, which no variable has.
_WHEN = "day made"


def with_scan_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Name the unnamed scans, so that the parts of one scan from several files come together."""
    scan_id = pl.col("scan_id")
    for name in TIMES:
        rows = rows.with_columns(pl.col(name).fill_null(pl.when(scan_id.is_null()).then(_only(name).over(VISIT))))
    rows = rows.with_columns(pl.coalesce(clock.name for clock in CLOCKS).alias(_WHEN))
    made_up = pl.concat_str(
        *VISIT, pl.when(pl.col(_WHEN).n_unique().over(VISIT) > 1).then(_WHEN), separator="_", ignore_nulls=True
    )
    return rows.with_columns(scan_id=pl.coalesce(scan_id, _only("scan_id").over(*VISIT, _WHEN), made_up)).drop(_WHEN)


def _only(name: str) -> pl.Expr:
    """Return a group's value, if it has just one."""
    return pl.when(pl.col(name).drop_nulls().n_unique() == 1).then(pl.col(name).first(ignore_nulls=True))


def with_atlas(scans: pl.DataFrame) -> pl.DataFrame:
    """Fill in an unstated atlas from the regions that were measured."""
    measured = [name for name in CORTICAL_FEATURES if name in scans.columns]
    if (atlas := atlas_of(measured)) is None:
        return scans
    return filled(scans, "atlas", pl.when(pl.any_horizontal(pl.col(measured).is_not_null())).then(pl.lit(atlas)))


def with_selection(scans: pl.DataFrame) -> pl.DataFrame:
    """Select one scan a visit: not failed, then the most complete, the best rated, the preferred and the nearest."""
    features = [pl.col(name).is_null() for name in BRAIN_FEATURES if name in scans.columns]
    qc = pl.col("qc") if "qc" in scans.columns else pl.lit(None, pl.String)
    ranked = scans.select(
        *VISIT,
        *TIMES,
        "scan_id",
        failed=qc.eq_missing("fail"),
        gaps=pl.sum_horizontal(features) if features else pl.lit(0),
        rating=qc.replace_strict({"pass": 0, "partial": 2}, default=1, return_dtype=pl.Int8),
        preference=-pl.col("priority"),
        distance=pl.col("gap_days").abs(),
    )
    order = ["failed", "gaps", "rating", "preference", "distance", *TIMES, "scan_id"]
    best = ranked.with_row_index().sort(order, nulls_last=True).unique(VISIT, keep="first")["index"]
    return scans.with_columns(selected=pl.int_range(pl.len()).is_in(best.cast(pl.Int64).implode()))


def with_gap(rows: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(gap_days=gap_days(of_their_visits(rows, visits)))


def placed(rows: pl.DataFrame, visits: pl.DataFrame, tiebreak: str) -> pl.DataFrame:
    """Order scans or photographs. Each gets the age on its own day and, if it has a `site` column, its visit's site."""
    of_visit = visits.select(*VISIT, pl.col("^(age|site)$").name.prefix("visit_"))
    joined = rows.join(of_visit, on=VISIT, how="left", maintain_order="left")
    joined = filled(joined, "age", pl.col("visit_age") + pl.col("gap_days").fill_null(0) / DAYS_A_YEAR)
    if "site" in rows.columns:
        joined = filled(joined, "site", pl.col("visit_site"))
    return joined.drop("visit_age", "visit_site", strict=False).sort(
        PERSON, *TIMES, "visit_id", tiebreak, maintain_order=True
    )


def at_nearest(rows: pl.DataFrame, name: str, value: pl.Expr) -> pl.DataFrame:
    """Return for each visit a value from the nearest of its scans that has one."""
    having = rows.select(*VISIT, "gap_days", value.alias(name)).drop_nulls(name)
    ordered = having.sort(pl.col("gap_days").abs(), "gap_days", name, nulls_last=True)
    return ordered.unique(VISIT, keep="first").drop("gap_days")
