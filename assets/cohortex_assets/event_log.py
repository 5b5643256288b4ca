"""Dagster's event log in SQLite, with its engines kept from one event to the next."""

from contextlib import AbstractContextManager
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage

Transaction = AbstractContextManager[sqlalchemy.Connection]

_SECONDS_TO_AWAIT_A_LOCK = 30


class EventLog(SqliteEventLogStorage):
    """Writes the same files as Dagster's own, which compiles its statements anew for every event."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._index: sqlalchemy.Engine | None = None
        self._runs: dict[str | None, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(config_value["base_dir"], inst_data)

    def index_connection(self) -> Transaction:
        self._index = self._index or _engine_like(super().index_connection(), sqlalchemy.QueuePool)
        return self._index.begin()

    def run_connection(self, run_id: str | None = None) -> Transaction:
        if run_id not in self._runs:
            # An open page of the UI hears of a run's events when its file changes, which takes closing it.
            self._runs[run_id] = _engine_like(super().run_connection(run_id), sqlalchemy.NullPool)
        return self._runs[run_id].begin()

    def dispose(self) -> None:
        super().dispose()
        if self._index:
            self._index.dispose()


def _engine_like(dagsters_own: Transaction, pool: type[sqlalchemy.Pool]) -> sqlalchemy.Engine:
    """Return an engine for the file of one of Dagster's connections, the first of which creates the tables."""
    with dagsters_own as connection:
        waiting = {"timeout": _SECONDS_TO_AWAIT_A_LOCK}
        return sqlalchemy.create_engine(connection.engine.url, poolclass=pool, connect_args=waiting)
