"""Apply a function to many items on threads, within the caller's share of the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from cohortex.parallel.limits import thread_count

Item = TypeVar("Item")
Value = TypeVar("Value")


def thread_map(
    function: Callable[[Item], Value], items: Iterable[Item], *, threads: int | None = None, ahead: int = 32
) -> Iterator[Value]:
    """Give `function(item)` for each item, in order, using threads of this process.

    It suits work that NumPy, Polars or an image library does, on data that would be slow to send to a worker.

    Parameters
    ----------
    threads : int, optional
        Left out: `thread_count()`.
    ahead : int, default=32
        The most calls that are made before their values are asked for, which bounds the memory and the threads.

    Examples
    --------
    >>> list(thread_map(abs, [-2, 1, -3]))
    [2, 1, 3]
    """
    pool = ThreadPoolExecutor(threads or thread_count())
    waiting: deque[Future[Value]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
