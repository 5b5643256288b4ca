"""Each study has a Dagster instance of its own, which the command line and the UI share."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from cohortex.store.access import locked
from cohortex.study import StudyFile
from cohortex_assets.event_log import EventLog

_SETTINGS: dict[str, object] = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Whatever a plugin prints could hold participant data, so it is not kept.
    "compute_logs": {"module": "dagster.core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    # Runs start at once. The store's own lock makes them take turns.
    "run_coordinator": {"module": "dagster.core.run_coordinator", "class": "DefaultRunCoordinator"},
}


def open_instance(study: StudyFile) -> dg.DagsterInstance:
    home = _home(study)
    event_log = {
        "module": EventLog.__module__,
        "class": EventLog.__name__,
        "config": {"base_dir": str(home / "history" / "runs")},
    }
    # Dagster creates its databases on first use, which two runs must not do at once.
    with locked(home):
        _write_settings(home, _SETTINGS)
        # Dagster finds that file by globbing, so under a folder such as `study[2]` it would turn telemetry back on.
        return dg.DagsterInstance.local_temp(str(home), overrides=_SETTINGS | {"event_log_storage": event_log})


@contextmanager
def home_for_services(study: StudyFile) -> Iterator[Path]:
    """Give a `DAGSTER_HOME` that leads to the study's instance, and whose settings Dagster finds under any name."""
    storage = {"storage": {"sqlite": {"base_dir": str(_home(study))}}}
    with tempfile.TemporaryDirectory(prefix="cohortex-") as folder:
        _write_settings(Path(folder), _SETTINGS | storage)
        yield Path(folder)


def _home(study: StudyFile) -> Path:
    return study.scratch / "dagster"


def _write_settings(home: Path, settings: dict[str, object]) -> None:
    if not (home / "dagster.yaml").exists():
        (home / "dagster.yaml").write_text(json.dumps(settings, indent=2, ensure_ascii=False), encoding="utf-8")
