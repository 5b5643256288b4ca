"""Lock a study's folders, and say why one cannot be written to."""

import errno
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import filelock

from cohortex.errors import StoreError

_STEPS = ".steps"
_FULL = (errno.ENOSPC, errno.EDQUOT)
_FORBIDDEN = (errno.EROFS, errno.EACCES, errno.EPERM)


def write_failure(folder: Path, error: OSError) -> StoreError:
    """Return an error that gives the system's own cause, and the fix that goes with that cause."""
    if error.errno in _FULL:
        fix = "Make room, for instance with `cohortex prune`, and try again."
    elif error.errno in _FORBIDDEN:
        fix = "If the study is read-only, get permission to write to it or work on a copy."
    else:
        fix = "Put that right and try again."
    return StoreError(f"{folder} cannot be written to: {error.strerror or type(error).__name__}. {fix}")


@contextmanager
def locked(folder: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Create a folder if need be, and keep other writers out of it. Call `on_wait` if one of them is in it."""
    lock = filelock.FileLock(folder / ".lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            on_wait()
            lock.acquire()
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise write_failure(folder, error) from None
        raise StoreError(
            f"{folder} cannot be locked: {error.strerror}. On a network drive such as NFS, ask for file locking to be "
            "turned on, or move the study to a local disk. Its downloads can stay where they are."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def locked_with_steps(folder: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Lock a store, then wait for the steps that hold a `step_lock` in it. No other step can begin meanwhile."""
    with locked(folder, on_wait):
        for step_folder in (folder / _STEPS).glob("*/"):
            with locked(step_folder, on_wait):
                pass
        yield


@contextmanager
def step_lock(folder: Path, key: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a store for one step. Other steps may go on beside it, but not whoever needs the whole store."""
    with ExitStack() as held:
        with locked(folder, on_wait):
            held.enter_context(locked(folder / _STEPS / key.replace("/", "."), on_wait))
        yield


def commit_lock(folder: Path) -> AbstractContextManager[None]:
    """Make steps that run side by side take turns at changing what the store shows."""
    return locked(folder / _STEPS)
