"""Groups of people that remember how they were chosen, so that their sizes can be audited."""

import hashlib
import io
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt
import polars as pl

Factor = str | pl.Expr
"""A column, or an expression over columns, whose values divide people into groups."""
Fetch = Callable[[Sequence[str]], pl.DataFrame]
"""Gives further columns of a table when they are first asked for, with its rows in the same order."""
Sketches = npt.NDArray[np.signedinteger]
"""Along the last axis, how many of a group's people fall into each of some arbitrary buckets.

Sketches add and subtract as the groups do, and show whether one group lies within another, yet name nobody.
"""

BUCKETS = 64
TALLY_FILE = "tally.npz"


class Count(NamedTuple):
    """The size of a group, and a key that is the same wherever the same people are counted."""

    people: int
    key: int


class Priority(IntEnum):
    """Where two counts cannot both be exact, the one that comes first here is."""

    HEADLINE = 0
    FURTHER_EVALUATION = 1
    FLOW = 2
    DETAIL = 3
    CURVE = 4
    COHORT = 5


def keys_of(sketches: Sketches, cohort: str) -> npt.NDArray[np.int64]:
    return sketches @ _weights(cohort)


@cache
def _weights(cohort: str) -> npt.NDArray[np.int64]:
    return np.random.default_rng(zlib.crc32(cohort.encode())).integers(1 << 36, size=BUCKETS)


@dataclass
class Tally:
    """The cross-tabulations that one step made of a cohort's people, and the counts that it asks to publish."""

    cohort: str
    tables: list[Sketches] = field(default_factory=list)
    requests: list[tuple[int, ...]] = field(default_factory=list)
    """Each is a priority, and then the keys of counts that are of use only all together."""

    def request(self, counts: Iterable[Count], priority: Priority) -> None:
        self.requests.append((priority, *(count.key for count in counts)))

    def add(self, others: Sequence[Self]) -> None:
        """Take on the requests of other tallies, and those of their tables that are new."""
        self.requests += [request for other in others for request in other.requests]
        tables = [table for tally in (self, *others) for table in tally.tables]
        self.tables = list({(table.shape, table.tobytes()): table for table in tables}.values())

    def save(self, folder: Path) -> None:
        (folder / f"{self.cohort}.{TALLY_FILE}").write_bytes(self.to_bytes(compressed=True))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_bytes(path.name.removesuffix(f".{TALLY_FILE}"), path.read_bytes())

    def to_bytes(self, *, compressed: bool = False) -> bytes:
        stream = io.BytesIO()
        sketches = np.concatenate([np.empty(0, np.int64), *(table.ravel() for table in self.tables)])
        (np.savez_compressed if compressed else np.savez)(
            stream,
            # The narrowest type is several times as quick to compress.
            sketches=sketches.astype(np.min_scalar_type(sketches.max(initial=0))),
            shapes=_flattened([table.shape for table in self.tables]),
            requests=_flattened(list(dict.fromkeys(self.requests))),
        )
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, cohort: str, saved: bytes) -> Self:
        with np.load(io.BytesIO(saved)) as arrays:
            shapes = _unflattened(arrays["shapes"])
            parts = np.split(arrays["sketches"].astype(np.int32), np.cumsum(list(map(math.prod, shapes)), dtype=int))
            tables = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]
            return cls(cohort, tables, _unflattened(arrays["requests"]))


class _Levels(NamedTuple):
    identity: bytes
    values: list[Any]
    codes: npt.NDArray[np.unsignedinteger]
    """The position of each row's value."""


def _levels_of(column: pl.Series) -> _Levels:
    values: list[Any]
    positions: npt.NDArray[Any]
    if column.dtype == pl.Boolean:
        # Most factors are conditions, for which ranking would take far longer than all else.
        numbers = column.cast(pl.Float32).to_numpy()
        values = [value for value in (False, True) if (numbers == value).any()]
        positions = np.where(np.isnan(numbers), len(values), numbers if False in values else 0)
    elif column.dtype == pl.String:
        values = column.unique().drop_nulls().sort().to_list()
        positions = column.cast(pl.Enum(values)).to_physical().cast(pl.UInt32).fill_null(len(values)).to_numpy()
    else:
        values = column.drop_nulls().unique().sort().to_list()
        positions = (column.rank("dense") - 1).fill_null(len(values)).to_numpy()
    codes = positions.astype(np.min_scalar_type(len(values)))
    return _Levels(hashlib.sha1(codes.data).digest(), [*values, None], codes)


class _Table(NamedTuple):
    sizes: npt.NDArray[np.int64]
    keys: npt.NDArray[np.int64]


@dataclass
class _Columns:
    rows: pl.DataFrame
    fetch: Fetch | None
    _levels: dict[str, _Levels] = field(default_factory=dict)

    def levels(self, name: str) -> _Levels:
        """Return a column's levels, which are found once for all the tallies that share it."""
        if name not in self._levels:
            self._levels[name] = _levels_of(self.having([name]).get_column(name))
        return self._levels[name]

    def having(self, names: Iterable[str]) -> pl.DataFrame:
        """Return the rows, after fetching any of these columns that they lack."""
        present = self.rows.columns
        if self.fetch and (absent := [name for name in dict.fromkeys(names) if name not in present]):
            self.rows = self.rows.hstack(self.fetch(absent).select(absent))
        return self.rows


class _Everyone:
    """The rows from which some groups are drawn. It tabulates each set of factors once."""

    def __init__(self, columns: _Columns, buckets: npt.NDArray[np.int64], tally: Tally) -> None:
        self.columns, self.buckets, self.tally = columns, buckets, tally
        self._levels: dict[bytes, _Levels] = {}
        self._tables: dict[tuple[bytes, ...], _Table] = {}

    def levels(self, factor: Factor) -> _Levels:
        if isinstance(factor, str):
            return self.columns.levels(factor)
        written = factor.meta.serialize()
        if written not in self._levels:
            self._levels[written] = _levels_of(self._column(factor))
        return self._levels[written]

    def _column(self, factor: pl.Expr) -> pl.Series:
        rows = self.columns.having(factor.meta.root_names())
        return rows.with_columns(factor.alias("")).get_column("").head(rows.height)

    def table(self, factors: Sequence[_Levels]) -> _Table:
        identity = tuple(factor.identity for factor in factors)
        if identity not in self._tables:
            shape = (*(len(factor.values) for factor in factors), BUCKETS)
            cells = np.ravel_multi_index((*(factor.codes for factor in factors), self.buckets), shape)
            sketches = np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)
            self.tally.tables.append(sketches.astype(np.int32))
            self._tables[identity] = _Table(sketches.sum(axis=-1), keys_of(sketches, self.tally.cohort))
        return self._tables[identity]


@dataclass(frozen=True)
class Group:
    """Some rows of a table of people. Get the whole table from `Group.of`, and its parts from `where` and `by`.

    A factor is computed over the whole table, so an aggregate in it, such as a median, is everyone's.
    """

    _everyone: _Everyone
    _chosen: tuple[tuple[_Levels, int | None], ...] = ()
    """Each factor that was applied and the position of the chosen level, which is None if nobody has it."""

    @classmethod
    def of(cls, rows: pl.DataFrame, ids: pl.Series, tally: Tally, fetch: Fetch | None = None, **fields: Any) -> Self:
        """Return a whole table as a group. `ids` says whose each row is, and `tally` hears what is counted."""
        hashes = np.fromiter((zlib.crc32(each.encode()) for each in ids.to_list()), np.uint32, len(ids))
        # Multiplying breaks up the regular pattern that a checksum leaves in consecutive ids.
        buckets = (hashes * np.uint32(2654435761)) >> np.uint32(26)
        return cls(_Everyone(_Columns(rows, fetch), buckets.astype(np.int64), tally), **fields)

    def __len__(self) -> int:
        return self.count.people

    def __getitem__(self, name: str) -> pl.Series:
        column = self._everyone.columns.having([name]).get_column(name)
        # The last digits of a sum depend on a column's chunks, which change on the way to a worker.
        return (column.filter(self._is_chosen) if self._chosen else column).rechunk()

    def select(self, *names: str) -> pl.DataFrame:
        """Return some columns of the group's rows."""
        self._everyone.columns.having(names)
        # Selecting and filtering the frame would plan a query, which takes longer than all the rest.
        return pl.DataFrame([self[name] for name in dict.fromkeys(names)])

    @cached_property
    def _is_chosen(self) -> pl.Series:
        return pl.Series(np.all([factor.codes == level for factor, level in self._chosen], axis=0))

    @property
    def tally(self) -> Tally:
        return self._everyone.tally

    @cached_property
    def count(self) -> Count:
        return next(iter(self.counts_by()), Count(0, 0))

    def counts_by(self, *factors: Factor) -> list[Count]:
        """Return the cells of the group's cross-tabulation, those with a missing value among them."""
        levels = tuple(level for _, level in self._chosen if level is not None)
        if len(levels) < len(self._chosen):
            return []
        table = self._everyone.table([*(factor for factor, _ in self._chosen), *map(self._everyone.levels, factors)])
        return list(map(Count, np.ravel(table.sizes[levels]).tolist(), np.ravel(table.keys[levels]).tolist()))

    def where(self, factor: Factor, level: object = True) -> Self:
        """Return those of the people for whom a condition holds, or who have one level of a factor."""
        levels = self._everyone.levels(factor)
        position = levels.values.index(level) if level in levels.values else None
        return replace(self, _chosen=(*self._chosen, (levels, position)))

    def by(self, factor: Factor) -> Iterator[tuple[Any, Self]]:
        """Give each level that someone in the group has, in order, with its people."""
        for level in self._everyone.levels(factor).values[:-1]:
            if len(part := self.where(factor, level)):
                yield level, part

    def with_columns(self, **columns: pl.Series | pl.Expr) -> Self:
        """Add columns to the whole table, so that groups can be formed by them."""
        needed = [name for each in columns.values() if isinstance(each, pl.Expr) for name in each.meta.root_names()]
        before = self._everyone.columns
        after = _Columns(before.having(needed).with_columns(**columns), before.fetch)
        return replace(self, _everyone=_Everyone(after, self._everyone.buckets, self.tally))

    def with_new_tally(self) -> Self:
        """Return the same people with an empty tally, for work whose counts are kept apart. Columns are shared."""
        everyone = self._everyone
        return replace(self, _everyone=_Everyone(everyone.columns, everyone.buckets, Tally(self.tally.cohort)))

    def publish(self, priority: Priority) -> Count:
        """Ask for the group's size to be published, and return what a page needs in order to show it."""
        self.tally.request([self.count], priority)
        return self.count


def _flattened(rows: Sequence[tuple[int, ...]]) -> npt.NDArray[np.int64]:
    """Join rows of any length into one array, each after its length."""
    return np.array([number for row in rows for number in (len(row), *row)], np.int64)


def _unflattened(numbers: npt.NDArray[np.int64]) -> list[tuple[int, ...]]:
    remaining = iter(numbers.tolist())
    return [tuple(next(remaining) for _ in range(length)) for length in remaining]
