"""Choose the counts of a cohort that can all be published exactly, by working out what a reader could.

A reader solves each cross-tabulation for its cells, subtracts cells from totals, and compares any two groups that
are nearly the same people, on whichever pages they stand. The reader also knows what "<5" says (see `bounds`). A
request is granted unless a small count would follow.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from cohortex.disclosure.bounds import Sum, TightBounds
from cohortex.disclosure.equations import Equations, Unknown
from cohortex.disclosure.groups import BUCKETS, Sketches, Tally, keys_of

_MOST_CELLS_SOLVED = 2500
"""A larger table, as of hundreds of sites, is followed along its rows and columns only."""


def _with_margins(table: npt.NDArray[Any], axes: int) -> npt.NDArray[Any]:
    """Add a total at the end of each of a table's first axes."""
    for axis in range(axes):
        table = np.concatenate([table, table.sum(axis=axis, keepdims=True)], axis=axis)
    return table


def audit(tallies: Sequence[Tally], smallest: int) -> set[int]:
    """Return the keys of the counts that may be exact. The tallies are of one cohort, the more important first."""
    requests = dict.fromkeys(request for tally in tallies for request in tally.requests)
    # A count that is asked for by itself is printed, if only roughly. Several together stand behind a figure.
    reader = _Reader(tallies, {keys[0] for _, *keys in requests if len(keys) == 1}, smallest)
    for _, *keys in sorted(requests, key=lambda request: request[0]):
        reader.tell_if_safe(keys)
    return set(reader.known)


class _Reader:
    """Knows how the tables are laid out, and follows what each count that is published gives away."""

    def __init__(self, tallies: Sequence[Tally], printed: Collection[int], smallest: int) -> None:
        self.known: dict[int, None] = {0: None}
        """The keys of the counts that have been told or worked out, in that order. Nobody, 0, needs no telling."""
        self._smallest = smallest
        self._sketches: dict[int, Sketches] = {}
        self._sizes: dict[int, int] = {}
        self._sums_with: dict[int, set[Sum]] = defaultdict(set)
        self._layouts: set[bytes] = set()
        self._equations_with: dict[int, list[Equations]] = defaultdict(list)
        self._known_sketches = np.zeros((1024, BUCKETS), np.int32)
        self._known_sizes = np.zeros(1024, np.int64)
        for tally in tallies:
            for table in tally.tables:
                self._learn_layout(table, tally.cohort)
        self._bounds = TightBounds(self._sizes, self._sums_with, printed, smallest)
        masked = [self._sketches[key] for key in printed if self._is_small(self._sizes.get(key, 0))]
        self._masked_sketches = np.reshape(masked, (-1, BUCKETS))

    def _learn_layout(self, table: Sketches, cohort: str) -> None:
        cell_keys = np.asarray(keys_of(table, cohort))
        if (layout := repr(table.shape).encode() + cell_keys.tobytes()) in self._layouts:
            return
        self._layouts.add(layout)
        keys, table = _with_margins(cell_keys, cell_keys.ndim), _with_margins(table, cell_keys.ndim)
        distinct, places = np.unique(keys, return_index=True)
        sketches = table.reshape(-1, BUCKETS)[places]
        self._sketches.update(zip(distinct.tolist(), sketches, strict=True))
        self._sizes.update(zip(distinct.tolist(), sketches.sum(axis=1).tolist(), strict=True))
        if cell_keys.ndim > 1 and cell_keys.size <= _MOST_CELLS_SOLVED:
            equations = Equations(keys, np.sort(places))
            for key in distinct.tolist():
                self._equations_with[key].append(equations)
        for axis, length in enumerate(keys.shape):
            rows = keys.swapaxes(axis, -1).reshape(-1, length)
            for *cells, total in set(map(tuple, rows[(rows[:, :-1] != 0).sum(axis=1) > 1].tolist())):
                row = Sum(total, tuple(sorted(filter(None, cells))))
                if row not in self._sums_with[total]:
                    for key in (total, *row.cells):
                        self._sums_with[key].add(row)

    def tell_if_safe(self, keys: Sequence[int]) -> None:
        if any(self._is_small(self._sizes[key]) for key in keys if key):
            return
        known_before, bounds_before = len(self.known), len(self._bounds.found)
        unknown_before: dict[Equations, Unknown] = {}
        if not self._follow([key for key in keys if key not in self.known], unknown_before):
            for equations, unknown in unknown_before.items():
                equations.unknown = unknown
            while len(self.known) > known_before:
                self.known.popitem()
            while len(self._bounds.found) > bounds_before:
                self._bounds.found.popitem()

    def _follow(self, pending: list[int], unknown_before: dict[Equations, Unknown]) -> bool:
        """Learn some counts and all that follows from them. Return False as soon as that includes a small one."""
        while pending:
            if any(self._gives_away(key) for key in dict.fromkeys(pending) if key not in self.known):
                return False
            rows = sorted({row for key in pending for row in self._sums_with.get(key, ())})
            if any(map(self._pins_small_cells, rows)):
                return False
            following = [key for row in rows for key in self._worked_out(row)]
            for key in pending:
                for equations in self._equations_with.get(key, ()):
                    unknown_before.setdefault(equations, equations.unknown)
                    following += equations.learn(key)
            pending = [key for key in dict.fromkeys(following) if key not in self.known]
        return True

    def _gives_away(self, key: int) -> bool:
        """Learn a count. Tell whether it is small, is a few people from a known group, or pins a small one."""
        sketch, size, held = self._sketches[key], self._sizes[key], len(self.known)
        is_close = self._is_close_to_known(sketch, size)
        if held == len(self._known_sizes):
            self._known_sketches = np.resize(self._known_sketches, (2 * held, BUCKETS))
            self._known_sizes = np.resize(self._known_sizes, 2 * held)
        self.known[key], self._known_sketches[held], self._known_sizes[held] = None, sketch, size
        return is_close or self._bounds.pins_a_small_count(key)

    def _is_close_to_known(self, sketch: Sketches, size: int) -> bool:
        """Tell whether the gap between a group and some known one would count a few people, or put a floor under them.

        If the larger group holds the smaller, the gap is their number. If it does not, as where two models each miss a
        few people, it has at least that many of its own. That narrows down any "<5" that holds those people.
        """
        gaps = self._known_sizes[: len(self.known)] - size
        (near,) = (np.abs(gaps) < self._smallest).nonzero()
        gaps, differences = gaps[near], self._known_sketches[near] - sketch.astype(np.int32)
        # The two groups' own people add up to the distance between their sketches, and differ by the gap.
        has_few = np.abs(differences).sum(axis=1) + np.abs(gaps) < 2 * self._smallest
        if not has_few.any():
            return False
        larger_less_smaller = differences[has_few] * np.where(gaps[has_few] < 0, -1, 1)[:, None]
        is_nested = (larger_less_smaller >= 0).all(axis=1)
        is_masked = (larger_less_smaller[:, None] <= self._masked_sketches).all(axis=2)
        return bool(is_nested.any() or is_masked.any())

    def _worked_out(self, row: Sum) -> Iterator[int]:
        """Give the sum of a row's known cells and, if its total is known, the sum of the others."""
        told = [key for key in row.cells if key in self.known]
        untold = [key for key in row.cells if key not in self.known]
        for cells in (told, untold) if row.total in self.known else (told,):
            key = sum(cells)
            if key and key not in self._sketches:
                self._sketches[key] = np.sum([self._sketches[cell] for cell in cells], axis=0)
                self._sizes[key] = sum(self._sizes[cell] for cell in cells)
            yield key

    def _pins_small_cells(self, row: Sum) -> bool:
        """Two cells that are each shown as under 5, and add up to 8, are both 4."""
        sizes = {self._sizes[key] for key in row.cells if key not in self.known}
        return row.total in self.known and self._smallest > 1 and sizes in ({1}, {self._smallest - 1})

    def _is_small(self, size: int) -> bool:
        return 0 < size < self._smallest
