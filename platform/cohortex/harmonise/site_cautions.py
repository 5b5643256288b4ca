"""Signs that the scans of a cohort's sites cannot be pooled as they are."""

import polars as pl

from cohortex.wording import preview

_FEWEST_AT_A_SITE = 3
_FEWEST_IN_ALL = 50
# A site of one sex lies about 6% from the median of both, and chance adds to that at a small site.
_ETIV_TOLERANCE = 0.15
_MOSTLY = 0.5


def site_cautions(scans: pl.DataFrame) -> list[str]:
    if "site" not in scans:
        return []
    return [*_failed_etiv(_at_sites(scans, "etiv")), *_age_follows_site(_at_sites(scans, "age"))]


def _at_sites(scans: pl.DataFrame, name: str) -> pl.DataFrame:
    """Return each person's first `value` and its `site`, or no rows where there are too few to compare sites."""
    value = pl.col(name) if name in scans else pl.lit(None, pl.Float64)
    known = scans.select("participant_id", "site", value=value).drop_nulls().unique("participant_id", keep="first")
    enough = known.filter(pl.len().over("site") >= _FEWEST_AT_A_SITE)
    return enough if enough.height >= _FEWEST_IN_ALL else enough.clear()


def _failed_etiv(volumes: pl.DataFrame) -> list[str]:
    relative = pl.col("value").median().over("site") / pl.col("value").median()
    sites = volumes.filter((relative - 1).abs() > _ETIV_TOLERANCE)["site"].unique().sort()
    if sites.is_empty():
        return []
    return [
        f"The median etiv at {preview(sites)} is over {_ETIV_TOLERANCE:.0%} from the cohort's. FreeSurfer's estimate "
        "fails where its registration does, and then distorts every volume that is adjusted for it. Check those scans."
    ]


def _age_follows_site(ages: pl.DataFrame) -> list[str]:
    if ages["value"].n_unique() < 2:
        return []
    age = pl.col("value")
    within_sites = (age - age.mean().over("site")).pow(2).sum() / (pl.len() - pl.col("site").n_unique())
    explained = ages.select(1 - within_sites / age.var()).item()
    if explained < _MOSTLY:
        return []
    return [
        f"Site explains {explained:.0%} of the variance of age among the scans, so an effect of age can hardly be "
        "told from one of the scanner."
    ]
