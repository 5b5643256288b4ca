"""Let several steps share one thread, each running until it has to wait for the workers.

They are greenlets and not threads, so no plugin is run beside another, and Ctrl-C stops whichever is running.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from greenlet import getcurrent, greenlet

from cohortex.parallel.mapping import TASKS_A_WORKER, Item, Value, Wait, map_tasks, wait_for
from cohortex.parallel.pool import Pending
from cohortex.parallel.workers import active_workers

Job = Callable[[], None]

# Several jobs' worth, so that the workers stay busy while this process prepares one, or Dagster records one.
_QUEUED_A_WORKER = 3 * TASKS_A_WORKER

_wait: ContextVar[Wait] = ContextVar("wait", default=wait_for)


def run_tasks(
    function: Callable[[Item], Value], items: Iterable[Item], progress: Callable[[float], None] | None = None
) -> Iterator[Value]:
    """Do as `parallel_map` does, and let other steps go on meanwhile. The caller must hold no global state."""
    return map_tasks(function, items, progress, _wait.get())


def let_others_go_on() -> bool:
    """Pause for a moment, as a step does that needs what another is making. Tell whether any other could go on."""
    _wait.get()(())
    return _wait.get() is not wait_for


class Turns:
    """Starts a further job whenever the workers have few tasks waiting.

    Parameters
    ----------
    next_job : callable
        Returns a job that can begin, or None.
    """

    def __init__(self, next_job: Callable[[], Job | None]) -> None:
        self._next_job = next_job
        self._waiting: dict[Any, Sequence[Pending]] = {}

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Give the jobs their turns whenever a block waits for its tasks."""
        token = _wait.set(self._wait)
        try:
            yield
        finally:
            _wait.reset(token)

    def start_job(self, own: Sequence[Pending] = ()) -> bool:
        """Run a further job until it first waits, if the workers have room for it. Tell whether there was one."""
        work = self._next_job() if self._has_room(own) else None
        if work:
            job = greenlet(work)
            job.gr_context = copy_context()
            self._waiting[job] = ()
            self._resume(job)
        return work is not None

    def abandon(self) -> None:
        """End the jobs where they stand, so that they clear up after themselves."""
        while self._waiting:
            job, _ = self._waiting.popitem()
            job.throw()

    def __bool__(self) -> bool:
        """Tell whether any job is under way."""
        return bool(self._waiting)

    def _wait(self, own: Sequence[Pending]) -> None:
        """Give each job a turn, and return when some task has ended, or after a moment."""
        if getcurrent() in self._waiting:
            getcurrent().parent.switch(own)
            return
        jobs_before = len(self._waiting)
        for job in list(self._waiting):
            self._resume(job)
        has_ended_one = len(self._waiting) < jobs_before
        if not self.start_job(own) and not has_ended_one:
            wait_for(self._pending(own))

    def _resume(self, job: Any) -> None:
        try:
            self._waiting[job] = job.switch()
        finally:
            if job.dead:
                del self._waiting[job]

    def _pending(self, own: Sequence[Pending]) -> list[Pending]:
        return [*own, *(each for pending in self._waiting.values() for each in pending)]

    def _has_room(self, own: Sequence[Pending]) -> bool:
        workers = active_workers()
        pool = workers.pool() if workers else None
        unfinished = sum(not each.done() for each in self._pending(own))
        return pool is not None and unfinished < pool.size * _QUEUED_A_WORKER
