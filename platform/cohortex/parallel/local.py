"""Long-lived worker processes on this machine."""

import gc
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import resource_tracker

import loky

from cohortex.errors import CohortexError
from cohortex.parallel.limits import worker_environment
from cohortex.parallel.pool import Pending, Pool
from cohortex.parallel.tasks import Task

_ATTEMPTS = 3
# Loky would take importing torch for a leak, and replace the worker.
_NO_RECYCLING = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_SECONDS_BETWEEN_LOOKS = 0.2


class LocalPool(Pool):
    """Each worker is an executor of its own, so that the death of one costs only the task that it was running.

    Unlike Python's own executor, loky's does not run the user's script again in a worker.
    """

    is_local = True

    def __init__(self, size: int) -> None:
        self.size = size
        self._environment = worker_environment(size) | _NO_RECYCLING
        self._senders = ThreadPoolExecutor(size)
        # The worker that was last used is taken first, since it has the most imported.
        self._idle: queue.LifoQueue[loky.ProcessPoolExecutor] = queue.LifoQueue()
        self._workers: list[loky.ProcessPoolExecutor] = []
        self._is_closed = False
        self._lock = threading.Lock()

    def submit(self, task: Task) -> Pending:
        return self._senders.submit(self._run, task.run)

    def warm_up(self, module: str) -> None:
        for _ in range(self.size):
            self._senders.submit(self._run, partial(_import, module))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self._senders.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.shutdown(kill_workers=True)
        self._senders.shutdown()

    def _run(self, call: Callable[[], str | None]) -> str | None:
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._is_closed:
                    return "The run has ended."
                worker = self._started() if self._idle.empty() else self._idle.get()
                try:
                    sent = worker.submit(call)
                except loky.BrokenProcessPool:
                    continue
            try:
                refusal: str | None = sent.result()
            except loky.BrokenProcessPool:
                continue
            self._idle.put(worker)
            return refusal
        raise CohortexError(
            "One task killed each worker that tried it. If memory ran out, set a lower `workers` under [compute]."
        )

    def _started(self) -> loky.ProcessPoolExecutor:
        worker = loky.ProcessPoolExecutor(1, initializer=_prepare, initargs=(os.getpid(),), env=self._environment)
        self._workers.append(worker)
        if sys.platform != "win32":
            # Ctrl-C is for the run to act on. A worker inherits this thread's mask, which shields it while it starts.
            # Starting a resource tracker lifts the mask, so that comes first.
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        return worker


def _prepare(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Imports make millions of objects that all stay, and searching them for cycles is slow.
    gc.set_threshold(100_000)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _import(module: str) -> None:
    import_module(module)


def _end_with(parent: int) -> None:
    """End this worker if the run is killed."""
    import psutil

    try:
        run = psutil.Process(parent)
        while run.is_running() and run.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    finally:
        os._exit(1)
