"""What this machine's workers and a cluster have in common."""

from abc import ABC, abstractmethod
from concurrent.futures import Future

from cohortex.parallel.tasks import Task

Pending = Future[str | None]
"""Ends when a task has. Its result is any message on why the worker refused it."""


class Pool(ABC):
    size: int
    """How many tasks it can run at once."""
    is_local: bool

    @abstractmethod
    def submit(self, task: Task) -> Pending:
        """Have a task run, and run again if its worker dies."""

    def warm_up(self, module: str) -> None:  # noqa: B027
        """Start any workers that are started on demand, and have them import a module that tasks will need."""

    def check(self) -> None:  # noqa: B027
        """Raise an error if waiting for tasks has become hopeless."""

    @abstractmethod
    def close(self) -> None:
        """Give up the tasks that have not ended, and let the workers go."""
