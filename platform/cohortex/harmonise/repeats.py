"""Different people with the very same measurements, as when a row is pasted twice or someone has two ids."""

import math

import polars as pl

from cohortex.wording import preview

_ROWS_SAMPLED = 1000
_FEWEST_ROWS = 20
_FEWEST_VARIABLES, _MOST_VARIABLES = 3, 8
_MOST_PAIRS_BY_CHANCE = 0.02


def repeated_measurements(rows: pl.DataFrame) -> list[str]:
    """Point out people who agree on several finely measured variables, where chance would not make any two agree."""
    sample = rows.head(_ROWS_SAMPLED).select(pl.col(pl.Float64).exclude("age"))
    fine = [column.drop_nulls() for column in sample if _is_finely_measured(column)][:_MOST_VARIABLES]
    pairs_by_chance = math.comb(rows.height, 2) * math.prod(map(_chance_of_a_tie, fine))
    if len(fine) < _FEWEST_VARIABLES or pairs_by_chance > _MOST_PAIRS_BY_CHANCE:
        return []
    names = [column.name for column in fine]
    measured = rows.select("participant_id", *names).drop_nulls()
    repeated = measured.filter(pl.struct(names).is_duplicated()).unique()
    if not repeated.select(names).is_duplicated().any():
        return []
    return [
        f"Some different people have the very same {preview(names, _MOST_VARIABLES)}. A row may have been copied, or "
        "someone may have two ids and fall on both sides of a split."
    ]


def _is_finely_measured(values: pl.Series) -> bool:
    return values.count() >= max(_FEWEST_ROWS, len(values) / 2) and 2 * values.n_unique() > values.count()


def _chance_of_a_tie(values: pl.Series) -> float:
    """Estimate how often two people share a value. One tie is added, so that a small sample does not give zero."""
    ties = sum(math.comb(count, 2) for count in values.unique_counts())
    return (ties + 1) / math.comb(len(values), 2)
