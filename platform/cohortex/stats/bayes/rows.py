"""The data of a group comparison, standardised, and ways to make them fewer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohortex.stats.inputs import Floats
from cohortex.stats.sandwich import Sandwich

BIN_WIDTHS = (0.25, 0.1, 0.03)  # In units of each column's spread.
FEW_ROWS = 200


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows that each stand for `weight` people. A binary or ordered outcome is the number of its level, from 0."""

    outcome: Floats
    positive: Floats
    covariates: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def design(self) -> Floats:
        """The intercept, the group and the covariates as columns."""
        return np.column_stack([np.ones(len(self)), self.positive, self.covariates])

    @cached_property
    def least_squares(self) -> Sandwich:
        """The fit of the outcome on the design. Each of its residuals is multiplied by the root of the row's weight."""
        root_weight = np.sqrt(self.weight)
        return Sandwich(self.design * root_weight[:, None], self.outcome * root_weight)

    def distinct(self) -> "Rows":
        """Return the same data with identical rows merged."""
        return self._merged(np.column_stack([self.outcome, self.covariates]))

    def approximations(self, *, keep_outcome: bool) -> Iterator["Rows"]:
        """Yield ever finer versions in which similar rows are replaced by their mean, while that saves much work."""
        values = np.column_stack([self.outcome, self.covariates])
        spreads = np.array([_spread(each) for each in values.T])
        for width in BIN_WIDTHS if len(self) > FEW_ROWS else ():
            cells = np.round(values / (width * spreads))
            if keep_outcome:
                cells[:, 0] = self.outcome
            merged = self._merged(cells)
            if len(merged) > len(self) / 2:
                return
            yield merged

    def _merged(self, cells: Floats) -> "Rows":
        cells = np.column_stack([self.positive, cells])
        order = np.lexsort(cells.T)
        starts = np.flatnonzero(np.r_[True, np.diff(cells[order], axis=0).any(axis=1)])
        weight = np.add.reduceat(self.weight[order], starts)
        values = np.column_stack([self.outcome, self.covariates]) * self.weight[:, None]
        means = np.add.reduceat(values[order], starts) / weight[:, None]
        return Rows(means[:, 0], self.positive[order][starts], means[:, 1:], weight)


def _spread(values: Floats) -> float:
    """Return the SD, or what the quartiles imply if that is less, so that an outlier does not widen the bins."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    return float(min(values.std(), (upper - lower) / 1.349 or np.inf))
