"""A run that makes and removes nothing. Publishing it marks the results that have become stale."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cohortex.pipeline.run import Run, RunRecord, Watcher
from cohortex.study import StudyFile


class _BusyError(Exception):
    """A run holds the store."""


@contextmanager
def idle_run(study: StudyFile) -> Iterator[Run | None]:
    """Give a run that selects nothing and applies no withdrawal, or None if a run is under way. It never waits."""

    def give_up() -> None:
        raise _BusyError

    with ExitStack() as held:
        try:
            held.enter_context(study.store.writing(give_up))
        except _BusyError:
            yield None
        else:
            yield Run(study, Watcher(), RunRecord())
