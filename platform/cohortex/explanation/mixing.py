"""Make up rows that have some inputs of one person and the rest of another."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cohortex.dictionary.fluids import censoring_column


def columns_of(inputs: Sequence[str]) -> list[str]:
    """Return the columns that change with some inputs. A marker takes along whether it is only a bound."""
    return [*inputs, *map(censoring_column, inputs)]


def mixed(own: pl.DataFrame, other: pl.DataFrame, takes_other: NDArray[np.bool_]) -> pl.DataFrame:
    """Return a copy of `own` for each row of `takes_other`, which marks the columns that come from `other`."""
    both, positions = pl.concat([own, other], rechunk=True), np.arange(own.height, dtype=np.uint32)
    offsets = takes_other.T.astype(np.uint32) * np.uint32(own.height)
    places = (pl.Series((offset[:, None] + positions).ravel()) for offset in offsets)
    return pl.DataFrame([column[rows] for column, rows in zip(both, places, strict=True)])


def adjusted_to(donors: pl.DataFrame, recipients: pl.DataFrame, adjusters: Sequence[str]) -> pl.DataFrame:
    """Return the donors' inputs as they would be with the recipients' age, head size or other `adjusters`.

    Each continuous input keeps its residual from a linear regression on the adjusters among the donors.
    """
    if not adjusters:
        return donors
    design = _design(pl.concat([donors.select(adjusters), recipients.select(adjusters)]))
    of_donors, of_recipients = design[: donors.height], design[donors.height :]
    moved = []
    for column in donors.drop(adjusters).select(pl.selectors.float()):
        values = column.to_numpy()
        known = ~np.isnan(values)
        # The normal equations are a few numbers wide, which is far quicker than a decomposition of all the rows.
        slopes = np.linalg.lstsq(of_donors[known].T @ of_donors[known], of_donors[known].T @ values[known], 1e-10)[0]
        shifted = values + (of_recipients - of_donors) @ slopes
        moved.append(pl.Series(column.name, shifted, column.dtype, nan_to_null=True))
    return donors.with_columns(*moved, *recipients.select(adjusters))


def _design(adjusters: pl.DataFrame) -> NDArray[np.float64]:
    """Return a constant and the standardised adjusters, with an indicator for each category."""
    numbers = adjusters.to_dummies(~pl.selectors.numeric()).cast(pl.Float64)
    standardised = numbers.select((pl.all() - pl.all().mean()) / pl.all().std()).to_numpy()
    return np.column_stack([np.ones(adjusters.height), np.nan_to_num(standardised, posinf=0, neginf=0)])
