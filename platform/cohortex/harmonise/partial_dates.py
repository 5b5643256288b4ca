"""Dates of which a cohort releases only the month or the year."""

import polars as pl


def approximate_date(year: pl.Expr, month: pl.Expr | None = None, *, after: pl.Expr | None = None) -> pl.Expr:
    """Return the middle of a month, or the middle of the year where the month is null.

    Parameters
    ----------
    year, month : Expr
        Whole numbers.
    after : Expr, optional
        A day that the date is known to follow, such as a person's last visit before their death. Where that day lies
        in the second half of the period, the result is the middle of what is left of the period.
    """
    known_month = pl.lit(None, pl.Int64) if month is None else month
    middle = pl.coalesce(pl.date(year, known_month, 15), pl.date(year, 7, 1))
    if after is None:
        return middle
    end = pl.date(year, known_month.fill_null(12), 1).dt.month_end()
    half_of_the_rest = pl.duration(days=((end - after).dt.total_days() + 1) // 2)
    return pl.when(after.is_between(middle, end)).then(after + half_of_the_rest).otherwise(middle)
