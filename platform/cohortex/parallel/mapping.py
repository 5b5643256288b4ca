"""Apply a function to many items, on the workers of the run if it has any."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent import futures
from contextlib import nullcontext
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from cohortex.errors import ClusterError
from cohortex.parallel.pool import Pending, Pool
from cohortex.parallel.tasks import Task, task_progress, write_function
from cohortex.parallel.workers import Workers, active_workers, tasks_for

Item = TypeVar("Item")
Value = TypeVar("Value")
Wait = Callable[[Sequence[Pending]], None]
"""Returns when one of some tasks has ended, or after a moment."""

TASKS_A_WORKER = 16
"""How many of a function's tasks are sent ahead, so that no worker waits while this process is busy."""
# Items that are made as they are needed, such as batches of rows, can be large.
_STREAMED_TASKS_A_WORKER = 2
_MOMENT_SECONDS = 0.25
# No import takes longer. A worker would have to repeat it, so it is no reason to start one.
_IMPORT_SECONDS = 10.0
_NO_MORE: Any = object()


def parallel_map(
    function: Callable[[Item], Value], items: Iterable[Item], progress: Callable[[float], None] | None = None
) -> Iterator[Value]:
    """Give `function(item)` for each item, in order, as the built-in `map` does, using the run's workers.

    Outside a run, within another task, or where the work is too little to share, the calls are made in this process.
    So each value must depend only on the function and its item: give each item its own seed, and change nothing else.

    Parameters
    ----------
    function : callable
        Any function, method, closure or `functools.partial`. It goes to each worker once, with all that it holds.
    items : iterable
        Each should be at least some 50 ms of work. A generator is read only a few items ahead.
    progress : callable, optional
        Is told the share that is done, if `items` has a length. A long call can add its own with `report_progress`.

    Examples
    --------
    >>> list(parallel_map(abs, [-2, 1, -3]))
    [2, 1, 3]
    """
    return map_tasks(function, items, progress, wait_for)


def run_here(
    function: Callable[[Item], Value], items: Sequence[Item], progress: Callable[[float], None]
) -> Iterator[Value]:
    """Make the calls in this process, one after another. Unlike tasks, they can use the workers themselves."""
    return _Map(function, iter(items), len(items), progress, wait_for, None).values()


def wait_for(pending: Sequence[Pending]) -> None:
    futures.wait(pending, _MOMENT_SECONDS, futures.FIRST_COMPLETED)


def map_tasks(
    function: Callable[[Item], Value], items: Iterable[Item], progress: Callable[[float], None] | None, wait: Wait
) -> Iterator[Value]:
    """Do as `parallel_map` does, with a choice of how to pass the time while the workers are busy."""
    total = len(items) if isinstance(items, Sized) else 0
    return _Map(function, iter(items), total, progress, wait, active_workers()).values()


@dataclass
class _Sent:
    item: Any
    task: Task
    pending: Pending | None
    """None if the item cannot be sent."""


@dataclass
class _Map(Generic[Item, Value]):
    function: Callable[[Item], Value]
    items: Iterator[Item]
    total: int
    progress: Callable[[float], None] | None
    wait: Wait
    workers: Workers | None
    callers_context: Context = field(default_factory=copy_context)
    given: int = 0
    share: float = 0.0
    seconds_here: float = 0.0

    def values(self) -> Iterator[Value]:
        workers = self.workers
        for item in self.items:
            pool = workers.pool() if workers else None
            if workers and pool:
                with workers.task_folder() as folder:
                    if _can_pickle(write_function, self.function, workers.code, folder):
                        yield from self._from_workers(item, pool, folder)
                        return
                workers = None
            yield self._given(self._here(item))

    def _here(self, item: Item) -> Value:
        modules, start = len(sys.modules), time.perf_counter()
        token = task_progress.set(self._report)
        try:
            with tasks_for(None) if self.workers else nullcontext():
                value = self.function(item)
        finally:
            task_progress.reset(token)
        seconds = time.perf_counter() - start
        if len(sys.modules) > modules:
            seconds = max(seconds - _IMPORT_SECONDS, 0)
        self.seconds_here += seconds
        if self.workers:
            done = self.given + 1
            self.workers.note_work(seconds, self.seconds_here / done * max(self.total - done, 0))
        return value

    def _from_workers(self, item: Item, pool: Pool, folder: Path) -> Iterator[Value]:
        sent: deque[_Sent] = deque()
        ahead = TASKS_A_WORKER if self.total else _STREAMED_TASKS_A_WORKER
        try:
            while sent or item is not _NO_MORE:
                running = [each.pending for each in sent if each.pending and not each.pending.done()]
                # One that is to be done here waits its turn, and so holds back those behind it.
                has_room = len(running) < ahead * pool.size and all(each.pending for each in sent)
                if item is not _NO_MORE and has_room:
                    task = Task(folder, self.given + len(sent))
                    sent.append(_Sent(item, task, pool.submit(task) if _can_pickle(task.write, item) else None))
                    item = next(self.items, _NO_MORE)
                elif sent[0].pending in running:
                    self.wait(running)
                    pool.check()
                    self._report(_shares_done(sent, pool.size))
                else:
                    yield self._given(self._collected(sent.popleft(), pool))
        finally:
            for each in sent:
                if each.pending:
                    each.pending.cancel()

    def _collected(self, sent: _Sent, pool: Pool) -> Value:
        if sent.pending is None:
            return self._here(sent.item)
        if refusal := sent.pending.result():
            raise ClusterError(refusal)
        outcome = sent.task.collect()
        if not outcome.was_run and pool.is_local:
            # It rests on something that only this process has, such as a module that no import would find.
            return self._here(sent.item)
        value: Value = outcome.result()
        return value

    def _given(self, value: Value) -> Value:
        self.given += 1
        self._report(0)
        return value

    def _report(self, further: float) -> None:
        if self.progress and self.total:
            self.share = max(self.share, (self.given + further) / self.total)
            # The callback may be `report_progress`, which must then reach the task that the caller is in.
            self.callers_context.copy().run(self.progress, self.share)


def _shares_done(sent: Sequence[_Sent], workers: int) -> float:
    """Add up how much of some tasks is done. They start in order, so only the first few can be under way."""
    unfinished = [each.task for each in sent if not (each.pending and each.pending.done())]
    return len(sent) - len(unfinished) + sum(task.share_done() for task in unfinished[:workers])


def _can_pickle(write: Callable[..., None], *arguments: object) -> bool:
    """Write something for a worker, unless it holds what cannot leave this process, such as an open connection."""
    try:
        write(*arguments)
    except OSError:
        raise
    except Exception:
        return False
    return True
