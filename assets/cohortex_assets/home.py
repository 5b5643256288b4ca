"""Each study has a Dagster home of its own, which the command line and the UI share."""

import json
from pathlib import Path

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from cohortex.store.access import locked
from cohortex.study import StudyFile

_SETTINGS: dict[str, object] = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Whatever a plugin prints could hold participant data, so it is not kept.
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    # Runs start at once, with no daemon. The store's own lock makes them take turns.
    "run_coordinator": {"module": "dagster.core.run_coordinator", "class": "DefaultRunCoordinator"},
}


def dagster_home(study: StudyFile) -> Path:
    return study.scratch / "dagster"


def open_instance(study: StudyFile) -> dg.DagsterInstance:
    home = dagster_home(study)
    # Dagster creates its databases on first use, which two runs must not do at once.
    with locked(home):
        if not (home / "dagster.yaml").exists():
            (home / "dagster.yaml").write_text(json.dumps(_SETTINGS, indent=2), encoding="utf-8")
        # Dagster finds that file by globbing, so under a folder such as `study[2]` it would turn telemetry back on.
        return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=_SETTINGS))
