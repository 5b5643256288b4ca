"""Which counts each figure at a threshold gives away."""

import polars as pl


def threshold_counts(metric: str, is_positive: pl.Expr) -> list[pl.Expr]:
    """Return the `counts` of a figure from `stats.threshold_metrics`, in the people who have a reference.

    Sensitivity, specificity, PPV and NPV each give away only their own half of the two-by-two table, and so can be
    published where the other half has a small cell. Any other figure gives away all four cells.
    """
    truth = pl.col("truth")
    halves = {
        "sensitivity": [truth, pl.when(truth).then(is_positive)],
        "specificity": [truth, pl.when(~truth).then(is_positive)],
        "ppv": [is_positive, pl.when(is_positive).then(truth)],
        "npv": [is_positive, pl.when(~is_positive).then(truth)],
    }
    return halves.get(metric, [truth, is_positive])
