"""Which columns of a table hold anything."""

import polars as pl


def filled_columns(table: pl.LazyFrame) -> frozenset[str]:
    """Return the columns that have a value in any row."""
    return frozenset(column.name for column in table.select(pl.all().count()).collect() if column.item())
