"""Array-likes as NumPy columns, with incomplete rows left out."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from cohortex.errors import CohortexError

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Ints = NDArray[np.intp]
Column = NDArray[Any]
Covariates = Mapping[str, ArrayLike]


class StatsInputError(CohortexError, ValueError):
    """An argument is of the wrong kind, as opposed to data that are too few or too uniform for an estimate."""


def column(name: str, values: ArrayLike) -> Column:
    """Return floats, with NaN for missing or infinite values, or text, with "" for missing."""
    if isinstance(values, pl.Series):
        values = _without_objects(values)
    # NumPy would spell a NaN in a list of text as "nan", which would then count as a category.
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        raise StatsInputError(f"{name} must be one column, but has shape {array.shape}.")
    if array.dtype.kind not in "biufOUT":
        raise StatsInputError(f"{name} must hold numbers or text, not {array.dtype}.")
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.array(None), array)
    if is_text(array) and len(array):
        return array
    if array.dtype.kind in "OUT":
        items = array.tolist()
        if any(isinstance(item, str) for item in items):
            return np.array(["" if _is_missing(item) else str(item) for item in items])
        array = np.array([np.nan if _is_missing(item) else item for item in items])
    try:
        floats = array.astype(np.float64)
    except TypeError:
        raise StatsInputError(f"{name} must hold numbers or text.") from None
    return np.where(np.isfinite(floats), floats, np.nan)


def _without_objects(values: pl.Series) -> ArrayLike:
    """Spare NumPy a Python object for each person's category or answer, which would take five times as long."""
    if values.dtype == pl.Boolean:
        return values.cast(pl.Float64)
    if values.dtype not in (pl.String, pl.Enum, pl.Categorical) or not values.count():
        return values
    levels = values.unique().drop_nulls().to_list()
    codes = values.cast(pl.String).cast(pl.Enum(levels)).to_physical().cast(pl.UInt32).fill_null(len(levels))
    return np.array([*levels, ""]).take(codes.to_numpy())


def numbers(name: str, values: ArrayLike) -> Floats:
    """Return a column that must be numeric."""
    array = column(name, values)
    if is_text(array):
        raise StatsInputError(f"{name} must hold numbers, not text.")
    return array


def binary(name: str, values: ArrayLike) -> Floats:
    """Return a column that must hold only 0, 1 and missing values."""
    array = numbers(name, values)
    if not ((array == 0) | (array == 1) | np.isnan(array)).all():
        raise StatsInputError(f"{name} must hold only 0 and 1, or false and true.")
    return array


def is_text(array: Column) -> bool:
    """Say whether a column holds categories."""
    return array.dtype.kind == "U"


def complete_rows(*columns: Column) -> list[Column]:
    """Drop the rows with a missing value and sort the rest, so that no result depends on the order they came in."""
    lengths = [len(array) for array in columns]
    if len(set(lengths)) > 1:
        raise StatsInputError(f"The columns must have the same length, but have {', '.join(map(str, lengths))} rows.")
    present = np.logical_and.reduce([array != "" if is_text(array) else ~np.isnan(array) for array in columns])
    kept = [array[present] for array in columns]
    order = _sorting_order(kept)
    return [array[order] for array in kept]


def _sorting_order(columns: Sequence[Column]) -> Ints:
    """Sort by the first column, then only the rows that tie in it by the second, and so on, which beats `lexsort`."""
    order = np.argsort(columns[0])
    begins_run = np.ones(len(order) + 1, bool)
    begins_run[1:-1] = False
    for done, following in pairwise(columns):
        values = done[order]
        begins_run[1:-1] |= values[1:] != values[:-1]
        places = np.flatnonzero(~(begins_run[:-1] & begins_run[1:]))
        if not len(places):
            break
        by_value = np.argsort(following[order[places]])
        run = np.cumsum(begins_run[places], dtype=np.min_scalar_type(len(places)))
        order[places] = order[places[by_value[np.argsort(run[by_value], kind="stable")]]]
    return order


def labelled_scores(truth: ArrayLike, score: ArrayLike) -> tuple[Bools, Floats]:
    """Return which of the complete rows are cases, and their scores."""
    labels, scores = complete_rows(binary("truth", truth), numbers("score", score))
    return labels == 1, scores


def at_or_above(scores: Floats, threshold: float) -> Bools:
    """Return who is score-positive."""
    if np.isnan(threshold):
        raise StatsInputError("threshold must be a number, not NaN.")
    return scores >= threshold


def _is_missing(item: object) -> bool:
    # pandas' NA has no truth value, so it is known by its type.
    return item is None or type(item).__name__ == "NAType" or bool(item != item)
