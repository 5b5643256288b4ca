"""A binary or ordered outcome as numbered levels."""

from collections.abc import Sequence

import numpy as np

from cohortex.stats.design import label
from cohortex.stats.inputs import Column, Floats, StatsInputError, column, is_text

Levels = Sequence[str] | Sequence[float]


def number_levels(outcome: Column, levels: Levels | None, *, is_binary: bool) -> tuple[Floats, list[str], list[str]]:
    """Return each row's level from 0, the names of the levels that occur, and the names of those that do not."""
    if levels is not None:
        order = column("levels", levels).tolist()
    elif is_text(outcome):
        raise StatsInputError("The outcome is text, so give its levels, from lowest to highest.")
    else:
        order = [0.0, 1.0] if is_binary else np.unique(outcome).tolist()
    if len(set(order)) < len(order) or (is_binary and len(order) != 2):
        raise StatsInputError(f"levels must be {'two ' if is_binary else ''}distinct values, not {order}.")
    distinct, positions = np.unique(outcome, return_inverse=True)
    seen = set(distinct.tolist())
    if not seen <= set(order):
        raise StatsInputError(f"The outcome has values other than its levels, {', '.join(map(label, order))}.")
    number = {level: at for at, level in enumerate(level for level in order if level in seen)}
    numbered = np.array([number[level] for level in distinct.tolist()], dtype=np.float64)[positions]
    return numbered, [label(level) for level in number], [label(level) for level in order if level not in seen]
