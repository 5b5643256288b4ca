"""Dagster's event log in SQLite, with its engines kept from one event to the next."""

from contextlib import AbstractContextManager
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log.sqlite.sqlite_event_log import (
    INDEX_SHARD_NAME,
    SQLITE_BUSY_TIMEOUT_SECONDS,
    SqliteEventLogStorage,
)
from dagster._serdes import ConfigurableClassData


class EventLog(SqliteEventLogStorage):
    """Writes the same files as Dagster's own, which compiles its statements anew for every event."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData | None, config_value: Any) -> Self:
        return cls(config_value["base_dir"], inst_data)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[sqlalchemy.Connection]:
        assert run_id is not None
        if run_id not in self._engines:
            # Dagster's own connection creates the tables.
            with super().run_connection(run_id):
                pass
            self._engines[run_id] = sqlalchemy.create_engine(
                self.conn_string_for_shard(run_id),
                connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS},
                # An open page of the UI hears of a run's events when its file changes, which takes closing it.
                poolclass=sqlalchemy.QueuePool if run_id == INDEX_SHARD_NAME else sqlalchemy.NullPool,
            )
        return self._engines[run_id].begin()

    def index_connection(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return self.run_connection(INDEX_SHARD_NAME)

    def dispose(self) -> None:
        super().dispose()
        for engine in self._engines.values():
            engine.dispose()
