"""From a visit's photographs to its score: each eye is the mean of its photographs, and the score that of the eyes."""

import polars as pl

_EYE = ("row", "eye")

WEIGHT = 1 / (pl.len().over(_EYE) * pl.col("eye").n_unique().over("row"))
"""A usable photograph's share in its visit's score. Those of an unstated eye count together as one eye."""


def photographs_of(rows: pl.DataFrame) -> pl.DataFrame:
    """Return `row`, `image_path` and `eye` for each photograph."""
    listed = rows.select("image_path", pl.col("eye").cast(pl.List(pl.String))).with_row_index("row")
    return listed.filter(pl.col("image_path").list.len() > 0).explode("image_path", "eye")


def by_visit(photographs: pl.DataFrame, visits: int) -> pl.DataFrame:
    """Combine photographs that have an `estimate`, or else a `reason`, into a row for each visit."""
    estimate, eye = pl.col("estimate"), pl.col("eye")
    eyes = photographs.drop_nulls("estimate").group_by(_EYE).agg(estimate.mean()).sort(_EYE)
    scored = eyes.group_by("row").agg(
        score=estimate.mean(),
        sd=estimate.std(),
        left_eye=estimate.filter(eye == "left").first(),
        right_eye=estimate.filter(eye == "right").first(),
        eye_not_stated=eye.is_null().any(),
    )
    refused = photographs.drop_nulls("reason").group_by("row").agg(pl.col("reason").unique().sort().str.join("; "))
    rows = pl.select(row=pl.int_range(visits, dtype=pl.UInt32))
    for summary in (scored, refused):
        rows = rows.join(summary, on="row", how="left", maintain_order="left")
    conditions = {
        "one_eye": pl.col("sd").is_null() & ~pl.col("eye_not_stated"),
        "eye_not_stated": pl.col("eye_not_stated"),
        "photograph_set_aside": pl.col("reason").is_not_null(),
    }
    why = pl.format("no usable photograph: {}", "reason").fill_null("no photograph at this visit")
    return rows.select(
        "score",
        "sd",
        "left_eye",
        "right_eye",
        flags=pl.concat_list(pl.when(holds).then(pl.lit(flag)) for flag, holds in conditions.items()).list.drop_nulls(),
        reason=pl.when(pl.col("score").is_null()).then(why),
    )
