"""Balanced splits of people."""

import zlib
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import polars as pl
from numpy.typing import NDArray

FOLDS = 5
_BANDS = 3
_LONGEST_RUN = 20


def stratified_folds(people: pl.DataFrame, balance_on: Sequence[str], groups: int, seed: int) -> NDArray[np.int64]:
    """Deal people, one a row, into groups that are alike in size and in each variable of `balance_on`.

    They are lined up so that neighbours are alike, by the first variable above all, and each run of neighbours is
    shared out at random.
    """
    *leading, last = balance_on
    keys = [_banded(people[name]) for name in leading] + [people[last]]
    random = np.random.default_rng(seed)
    line = pl.DataFrame([*keys, pl.Series("chance", random.random(people.height))]).with_row_index("person")
    order = line.sort([*balance_on, "chance"], nulls_last=True)["person"].to_numpy()
    runs = np.tile(np.arange(groups), (-(-people.height // groups), 1))
    group = np.empty(people.height, np.int64)
    group[order] = random.permuted(runs, axis=1).ravel()[: people.height]
    return group


def _banded(values: pl.Series) -> pl.Series:
    if not values.dtype.is_numeric() or values.n_unique() <= _BANDS:
        return values
    return (values.rank("min") - 1) * _BANDS // len(values)


def share_of(people: pl.DataFrame, balance_on: Sequence[str], share: float, seed: int) -> NDArray[np.bool_]:
    """Mark a balanced share of the people: so many out of each short run of like people."""
    if not share:
        return np.zeros(people.height, bool)
    taken = Fraction(share).limit_denominator(max(_LONGEST_RUN, round(1 / share)))
    return stratified_folds(people, balance_on, taken.denominator, seed) < taken.numerator


def fold_by_id(participant_ids: pl.Series) -> pl.Series:
    """Return each row's fold, which follows from the person's id alone and so stays as a cohort grows."""
    people = participant_ids.unique()
    return participant_ids.replace_strict(
        people, [zlib.crc32(each.encode()) % FOLDS for each in people], return_dtype=pl.Int64
    )
