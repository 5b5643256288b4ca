"""Time in years."""

import polars as pl

DAYS_A_YEAR = 365.25


def years_between(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return (end - start).dt.total_days() / DAYS_A_YEAR
