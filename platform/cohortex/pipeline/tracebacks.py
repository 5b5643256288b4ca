"""Errors and tracebacks that are safe to pass on: a library's message can quote participants' rows."""

import datetime as dt
import os
import traceback

from cohortex.errors import CohortexError, StoreError
from cohortex.harmonise.adapter import Adapter
from cohortex.scoring.scorer import Scorer
from cohortex.store.snapshots import Store

DEBUG = "COHORTEX_DEBUG"


class WorkerError(Exception):
    """Its message is the traceback from a cluster's worker."""


def described(error: BaseException) -> str:
    """Return where each error of a chain arose and its type. Their messages come only if the user has asked."""
    if isinstance(error, WorkerError):
        return f"On a worker:\n{error}"
    if os.environ.get(DEBUG) == "1":
        return "".join(traceback.format_exception(error))
    chain = [error]
    while (cause := chain[0].__cause__ or chain[0].__context__) and cause not in chain:
        chain.insert(0, cause)
    stacks = [f"{''.join(traceback.format_tb(each.__traceback__))}{type(each).__name__}\n\n" for each in chain]
    return "".join(stacks) + f"Messages can quote participants' data, and are left out. Set {DEBUG}=1 to have them.\n"


def safe_failure(error: BaseException, key: str, store: Store) -> CohortexError:
    """Return the error to show for a step that raised `error`. An unexpected one's traceback goes to a file."""
    if isinstance(error, CohortexError):
        return type(error)(str(error))
    details = _logged(error, key, store)
    if isinstance(error, OSError):
        return StoreError(f"{error.strerror or 'A file could not be used'}. Details: {details}")
    return CohortexError(f"Unexpected {type(error).__name__}{_in_plugin(error)}. Details: {details}")


def _logged(error: BaseException, key: str, store: Store) -> str:
    """Write where an error arose to a file in the store, and return the file's name."""
    path = store.folder / "logs" / f"{dt.datetime.now():%Y%m%d-%H%M%S}-{key.replace('/', '-')}.txt"
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_text(described(error), encoding="utf-8")
    except OSError:
        return "none could be written"
    return path.relative_to(store.folder.parent).as_posix()


def _in_plugin(error: BaseException) -> str:
    """Name the adapter or scorer in whose code an error arose."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    plugins = [owner for owner in owners if isinstance(owner, Adapter | Scorer)]
    return f" in {plugins[0].name}" if plugins else ""
