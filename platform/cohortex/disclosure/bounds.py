"""Follow the bounds that "<5" and "about" give a reader, who can pin a count between two of them.

Suppose that of 90 people 53 are negative and "<5" have no score, and that 29 positive people were tested and "<5" were
not. At least 33 are then positive and at most 33, so both small counts are 4. Only bounds that equal the true count
are followed.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

_AT_MOST, _AT_LEAST = 1, -1


class Sum(NamedTuple):
    """A row of some cross-tabulation: the keys of its total and of the cells that are not empty."""

    total: int
    cells: tuple[int, ...]


class _Bound(NamedTuple):
    key: int
    side: int
    rests_on_small: bool
    """Whether it holds only because some small count is the least, or the most, that it could be."""


class TightBounds:
    """The counts that a reader knows to be at most, or at least, what they really are.

    Parameters
    ----------
    sizes : mapping
        Each count by its key.
    sums_with : mapping
        The rows in which each key stands.
    printed : collection of int
        The keys of the counts that pages show in some form.
    """

    def __init__(
        self, sizes: Mapping[int, int], sums_with: Mapping[int, set[Sum]], printed: Collection[int], smallest: int
    ) -> None:
        self.found: dict[_Bound, None] = {}
        """In the order in which they were found."""
        self._sizes, self._sums_with = sizes, sums_with
        by_size = {size: [key for key in printed if sizes.get(key) == size] for size in (1, smallest - 1, smallest)}
        # Under a limit of 2, a small count can only be 1, and nothing could hide that.
        ones, largest = (by_size[1], by_size[smallest - 1]) if smallest > 2 else ([], [])
        # Keys add and subtract as their groups do.
        self._steps = [*largest, *(-key for key in ones)]
        self._spread([_Bound(key, _AT_MOST, rests_on_small=True) for key in largest])
        self._spread([_Bound(key, _AT_LEAST, rests_on_small=True) for key in ones])
        self._spread([_Bound(key, _AT_LEAST, rests_on_small=False) for key in by_size[smallest]])

    def pins_a_small_count(self, key: int) -> bool:
        """Learn an exact count. Tell whether two bounds then meet, of which one rests on a small count."""
        learnt = self._spread([_Bound(key, side, rests_on_small=False) for side in (_AT_MOST, _AT_LEAST)])
        return any(
            self._rests_on_small(bound.key, -bound.side) or (bound.rests_on_small and self._has(bound.key, -bound.side))
            for bound in learnt
        )

    def _spread(self, pending: list[_Bound]) -> list[_Bound]:
        """Record some bounds and all that follow from them. Return those that are new."""
        learnt = []
        while pending and self._steps:
            bound = pending.pop()
            if bound not in self.found:
                self.found[bound] = None
                learnt.append(bound)
                pending += self._following(bound)
        return learnt

    def _following(self, bound: _Bound) -> Iterator[_Bound]:
        for step in self._steps:
            if (neighbour := bound.key + bound.side * step) in self._sizes and neighbour:
                yield _Bound(neighbour, bound.side, rests_on_small=True)
        for row in self._sums_with.get(bound.key, ()):
            if implied := self._from_row(row, -bound.side if bound.key == row.total else bound.side):
                yield implied

    def _from_row(self, row: Sum, side: int) -> _Bound | None:
        """Cells that are bounded on one side, and their total on the other, bound whichever of them is left over."""
        left_over = None if self._has(row.total, -side) else (row.total, side)
        for cell in row.cells:
            if not self._has(cell, side):
                if left_over:
                    return None
                left_over = (cell, -side)
        if left_over is None:
            return None
        is_on_small = any(self._rests_on_small(cell, side) for cell in row.cells)
        return _Bound(*left_over, is_on_small or self._rests_on_small(row.total, -side))

    def _has(self, key: int, side: int) -> bool:
        return (key, side, False) in self.found or (key, side, True) in self.found

    def _rests_on_small(self, key: int, side: int) -> bool:
        return (key, side, True) in self.found
