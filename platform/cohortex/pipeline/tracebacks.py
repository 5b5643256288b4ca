"""Tracebacks that are safe to pass on: a library's message can quote participants' rows."""

import os
import traceback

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
