"""Prepare pictures on worker threads while the network is busy. Pillow and OpenCV release the interpreter's lock."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from cohortex import thread_count, thread_map

Given = TypeVar("Given")
Made = TypeVar("Made")

_MOST_WORKERS = 8


def ahead(make: Callable[[Given], Made], items: Iterable[Given], workers: int | None, most: int = 32) -> Iterator[Made]:
    """Apply `make` to the items on threads, in order. No more than `most` results wait, which bounds the memory."""
    return thread_map(make, items, threads=workers or min(thread_count(), _MOST_WORKERS), ahead=most)


def batches(items: Iterable[Given], size: int) -> Iterator[list[Given]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
