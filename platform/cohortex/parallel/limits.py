"""How many workers and threads this machine, or the container on it, has room for."""

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cohortex.errors import StudyError

WORKERS = "COHORTEX_WORKERS"
THREADS = "COHORTEX_THREADS"

_MOST_BY_DEFAULT = 16
_BYTES_A_PROCESS = 1.25e9
_SPINS = "3000"
_CGROUPS = Path("/sys/fs/cgroup")
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def thread_count() -> int:
    """Return how many threads the caller may keep busy: a worker's share of the cores, or else all of them."""
    import loky

    return int(os.environ.get(THREADS) or loky.cpu_count())


def stated_workers(setting: int | None) -> int | None:
    """Return the number of workers that the user asks for, in the environment or else by a setting."""
    stated = os.environ.get(WORKERS)
    if not stated:
        return setting
    if not stated.isdecimal() or not int(stated):
        raise StudyError(f"{WORKERS} must be a whole number from 1, not '{stated}'.")
    return int(stated)


def usual_workers() -> int:
    """Return a worker for each core, as far as the memory holds them beside this process."""
    if multiprocessing.current_process().daemon:
        return 1  # Python lets such a process start no other.
    by_memory = int(usable_memory() // _BYTES_A_PROCESS) - 1
    return max(min(thread_count(), by_memory, _MOST_BY_DEFAULT), 1)


def usable_memory(cgroups: Path = _CGROUPS, membership: Path = Path("/proc/self/cgroup")) -> int:
    """Return the machine's memory in bytes, or the lowest limit that a container or a batch system has set."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for line in membership.read_text().splitlines() if membership.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            for file in (cgroups / folder / "memory.max", cgroups / "memory" / folder / "memory.limit_in_bytes"):
                # Where there is no limit, the file is absent or says "max".
                with suppress(OSError, ValueError):
                    limits.append(int(file.read_text()))
    return int(min(limits))


def worker_environment(workers: int) -> dict[str, str]:
    """Return the variables that keep each of some workers to its share of the cores."""
    share = str(max(thread_count() // workers, 1))
    return dict.fromkeys((THREADS, "OMP_NUM_THREADS", "POLARS_MAX_THREADS"), share) | dict.fromkeys(_BLAS_THREADS, "1")


def limit_spinning() -> None:
    """Have OpenMP's idle threads sleep soon, unless the user has said how they wait. It reads this as it is loaded.

    They otherwise spin for so long that PyTorch is thirty times as slow when anything else has one of the cores.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", _SPINS)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread, since the last digits of a sum depend on how many threads share it."""
    from threadpoolctl import ThreadpoolController

    before = ThreadpoolController().select(user_api="blas")
    usual = max((library["num_threads"] for library in before.info()), default=None)
    # SciPy brings a BLAS of its own, which reads this variable if it is loaded meanwhile.
    stated = os.environ.get(_BLAS_THREADS[0])
    os.environ[_BLAS_THREADS[0]] = "1"
    before.limit(limits=1)
    try:
        yield
    finally:
        del os.environ[_BLAS_THREADS[0]]
        os.environ.update({} if stated is None else {_BLAS_THREADS[0]: stated})
        ThreadpoolController().limit(limits=usual, user_api="blas")
