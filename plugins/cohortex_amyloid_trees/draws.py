"""Draws of people without replacement, stratified by five-year age group and by MCI within it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from cohortex_amyloid_trees.trees import Bools, Floats, Indices

BAND_YEARS = 5
LARGEST_SHARE = 0.8
"""No draw takes more of its people, so that draws differ and some people are left to validate each."""
_MOST_LEFT_OUT = 2000

Mix = Mapping[str, float]
"""The weight of each stratum, by the name that `stratum` gives it."""


def stratum(band: int, *, mci: bool) -> str:
    return f"{band} {'mci' if mci else 'scd'}"


def strata_of(people: pl.DataFrame) -> pl.Series:
    """Name each person's stratum. Everyone without MCI counts with SCD."""
    return people.select(_stratum()).to_series()


def is_in_mix(mix: Mix) -> pl.Expr:
    """Tell who could be drawn, because their stratum has some weight."""
    return _stratum().is_in([name for name, weight in mix.items() if weight])


def _stratum() -> pl.Expr:
    band = (pl.col("age").cast(pl.Float64) // BAND_YEARS * BAND_YEARS).cast(pl.Int64).cast(pl.String).fill_null("any")
    stage = pl.when(pl.col("diagnosis").cast(pl.String) == "mci").then(pl.lit("mci")).otherwise(pl.lit("scd"))
    return pl.format("{} {}", band, stage)


def mix_of(strata: pl.Series) -> dict[str, float]:
    return dict(strata.value_counts(normalize=True).sort(strata.name).iter_rows())


@dataclass(frozen=True)
class Plan:
    """How many people a draw takes from each stratum, on average."""

    stratum: Indices
    """The position of each person's stratum among the `quotas`."""
    quotas: Floats
    size: int
    is_mix_met: bool
    """False where a stratum has too few people for its weight, so that the others make up the number."""

    @classmethod
    def of(cls, strata: pl.Series, largest: int, mix: Mix | None = None) -> Self:
        """Plan draws of up to `largest` people. Without a mix, they have the people's own."""
        names, stratum, people = np.unique(strata.to_numpy().astype(str), return_inverse=True, return_counts=True)
        weights = people / 1.0 if mix is None else np.array([mix.get(name, 0.0) for name in names])
        size = min(largest, int(LARGEST_SHARE * people[weights > 0].sum()))
        quotas, is_full = np.zeros(len(names)), np.zeros(len(names), bool)
        while size:
            open_weights = np.where(is_full, 0, weights)
            quotas = np.where(is_full, people, (size - people[is_full].sum()) * open_weights / open_weights.sum())
            if (quotas <= people).all():
                break
            is_full |= quotas > people
        is_absent = any(weight and name not in names for name, weight in (mix or {}).items())
        return cls(stratum, quotas, size, not is_full.any() and not is_absent)

    def draw(self, draws: int, random: np.random.Generator) -> Indices:
        """Return the people of each draw, in a row."""
        members = [np.flatnonzero(self.stratum == index) for index in range(len(self.quotas))]
        # Quotas are rounded at random, so a stratum too small for one place in each draw still gets its share.
        ends = np.floor(np.cumsum(self.quotas).round(9) + random.random((draws, 1))).astype(int)
        counts = np.diff(ends, axis=1, prepend=0)
        parts = []
        for people, count in zip(members, counts.T, strict=True):
            shuffled = random.permuted(np.tile(people, (draws, 1)), axis=1)[:, : count.max()]
            parts.append(np.where(np.arange(count.max()) < count[:, None], shuffled, -1))
        places = np.hstack(parts)
        return places[places >= 0].reshape(draws, self.size)


def left_out(drawn: Indices, people: int, random: np.random.Generator) -> Indices:
    """Return the people outside each draw, in a row. In a large cohort, a random few thousand of them."""
    count = min(people - drawn.shape[1], _MOST_LEFT_OUT)
    everyone = np.arange(people)
    return np.array([random.choice(np.delete(everyone, row), count, replace=False) for row in drawn])


def stratified_folds(is_positive: Bools, folds: int, random: np.random.Generator) -> Indices:
    """Give each person of each draw a fold, so that the folds share out the positive people evenly."""
    line = np.argsort(is_positive + random.random(is_positive.shape), axis=1)
    return np.argsort(line, axis=1) % folds
