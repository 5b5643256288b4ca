"""How reports write numbers. Counts from 1 to 4 are never shown."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

SMALLEST_COUNT = 5
"""No figure rests on fewer people, and reports mask smaller counts."""

FEWEST_PEOPLE = 5
"""Nothing is estimated from fewer people, whatever a study's `smallest_count`."""
WITHHELD = "withheld"
"""Stands for a figure that would give away a small count."""

MINUS = "\u2212"
DASH = "\u2013"


_smallest = ContextVar("smallest_count", default=SMALLEST_COUNT)


@contextmanager
def masking(smallest_count: int) -> Iterator[None]:
    """Have `masked` follow a study's `smallest_count`, for sections that write counts of their own."""
    token = _smallest.set(smallest_count)
    try:
        yield
    finally:
        _smallest.reset(token)


def is_small(count: int) -> bool:
    return 0 < count < _smallest.get()


def masked(count: int) -> str:
    return f"<{_smallest.get()}" if is_small(count) else f"{count:,}"


def total(count: int, parts: Iterable[int]) -> str:
    """Write a sum so that a masked part cannot be had from it by subtraction."""
    if count >= _smallest.get() and any(map(is_small, parts)):
        return f"about {max(round(count, -1), 10):,}"
    return masked(count)


def share(count: int, people: int) -> str:
    """Write a percentage, unless it would reveal a masked count on either side."""
    if is_small(count):
        return masked(count)
    if is_small(people - count):
        return f"all but {masked(people - count)}"
    written = f"{count / people:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(written, written) if 0 < count < people else written


def count_and_share(count: int, people: int) -> str:
    is_hidden = is_small(count) or is_small(people - count)
    return share(count, people) if is_hidden else f"{count:,} ({share(count, people)})"


def fixed(value: float, decimals: int = 2) -> str:
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", MINUS)


def decimals_for(size: float, digits: int) -> int:
    return min(max(digits - 1 - math.floor(math.log10(abs(size))), 0), 6) if size else 0


def brief(value: float, digits: int = 3) -> str:
    """Write a number to a few significant digits, and never with an exponent."""
    return fixed(value, decimals_for(value, digits))


def interval(row: Mapping[str, Any] | None, decimals: int | None = 2) -> str:
    """Write a row of `metrics` or `effects`. With `decimals=None`, the interval's width decides how many are shown."""
    if row is None:
        return DASH
    value, lower, upper = row["value" if "value" in row else "mean"], row["lower"], row["upper"]
    if "roughly" in row:
        return f"about {row['roughly']:.1f}"
    if value is None:
        return WITHHELD if row.get("reason") == WITHHELD else "not estimated"
    if lower is None or upper is None:
        return brief(value) if decimals is None else fixed(value, decimals)
    places = decimals_for(upper - lower, 2) if decimals is None else decimals
    return f"{fixed(value, places)} ({fixed(lower, places)} to {fixed(upper, places)})"


def p_value(p: float | None) -> str:
    return DASH if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def spelt(name: str) -> str:
    return name.replace("_", " ").replace("mci", "MCI")


def in_words(name: str) -> str:
    words = spelt(name)
    return words[:1].upper() + words[1:]


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
