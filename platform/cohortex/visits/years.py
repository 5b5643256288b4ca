"""Time in years."""

import polars as pl

DAYS_A_YEAR = 365.25
_DECIMALS = 12


def years_between(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return (end - start).dt.total_days() / DAYS_A_YEAR


def without_noise(years: pl.Expr) -> pl.Expr:
    """Round a computed time. As floats, 64.1 less 63.1 is just under 1, and would fall short of a horizon of a year."""
    return years.round(_DECIMALS)
