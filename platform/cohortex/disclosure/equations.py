"""Solve a cross-tabulation as a reader could, from those of its cells and margins that are known."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

_NEGLIGIBLE = 1e-9


class Unknown(NamedTuple):
    """What a reader does not yet know of a cross-tabulation."""

    learnt: npt.NDArray[np.float64]
    """An orthonormal basis of the sums of cells that are known, a row for each."""
    distances: npt.NDArray[np.float64]
    """How far each count is from following from those, squared."""


class Equations:
    """A cross-tabulation's distinct counts, each as a sum of the cells that are not empty.

    Parameters
    ----------
    keys : array
        The key of each count, with the totals at the end of each axis.
    first_places : array
        Where each distinct key first stands among the flattened `keys`, in rising order.
    """

    def __init__(self, keys: npt.NDArray[np.int64], first_places: npt.NDArray[np.intp]) -> None:
        cells = np.array(np.nonzero(keys[(slice(-1),) * keys.ndim]))
        totals = np.array(keys.shape)[:, None, None] - 1
        # A cell is in one count for each choice of the axes that are summed over.
        places = np.ravel_multi_index(tuple(np.where(_choices_of_axes(keys.ndim), totals, cells[:, None])), keys.shape)
        self._keys = keys.ravel()[first_places]
        self._numbers = {key: number for number, key in enumerate(self._keys.tolist())}

        number_at = np.full(keys.size, -1)
        number_at[first_places] = np.arange(len(first_places))
        choice, self._cell = np.nonzero(number_at[places] >= 0)
        self._count = number_at[places[choice, self._cell]]
        self.unknown = Unknown(np.empty((0, cells.shape[1])), self._sums(np.ones(cells.shape[1])))

    def learn(self, key: int) -> list[int]:
        """Return the keys of all that becomes determined once this count is known too."""
        (learnt, distances), number = self.unknown, self._numbers[key]
        if distances[number] < _NEGLIGIBLE:
            return []
        part = np.zeros(learnt.shape[1])
        part[self._cell[self._count == number]] = 1
        # Gram-Schmidt, twice over so that rounding does not build up.
        for _ in range(2):
            part -= learnt @ part @ learnt
        part /= (part @ part) ** 0.5
        # New arrays, so that those before can be put back.
        self.unknown = Unknown(np.concatenate([learnt, part[None]]), distances - self._sums(part) ** 2)
        return list(self._keys[(self.unknown.distances < _NEGLIGIBLE) & (distances >= _NEGLIGIBLE)].tolist())

    def _sums(self, values: npt.NDArray[np.float64]) -> npt.NDArray[np.float64]:
        """Return for each count the sum of some values over its cells."""
        return np.asarray(np.bincount(self._count, values[self._cell], minlength=len(self._keys)), np.float64)


@cache
def _choices_of_axes(axes: int) -> npt.NDArray[np.bool_]:
    return np.array(list(product((False, True), repeat=axes))).T[:, :, None]
