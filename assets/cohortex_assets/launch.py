"""Run a study from the terminal. Dagster takes seconds to start, so a run with nothing to do goes without it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from cohortex.pipeline.keys import DATABASE
from cohortex.pipeline.plan import check_freshness, plan
from cohortex.pipeline.run import Watcher, running
from cohortex.pipeline.step import Step
from cohortex.pipeline.tracebacks import safe_failure
from cohortex.store.files import digest, replace_text
from cohortex.study import StudyFile
from cohortex_assets.outcome import Outcome
from cohortex_assets.terminal import Terminal


def launch(study: StudyFile, keys: Sequence[str]) -> Outcome:
    """Bring the steps up to date, and show how that goes."""
    steps = plan(study)
    with Terminal(keys) as terminal:
        has_nothing_to_do = _is_known_to_dagster(study, steps) and _is_up_to_date(study, steps)
        other_failures = _run(study, steps, keys, terminal, through_dagster=not has_nothing_to_do)
    if not has_nothing_to_do and not other_failures:
        # The receipt only saves time, so a full disk does without it.
        with suppress(OSError):
            replace_text(_receipt(study), _state(study, steps))
    return terminal.close(other_failures)


def _run(
    study: StudyFile, steps: dict[str, Step], keys: Sequence[str], watcher: Watcher, *, through_dagster: bool
) -> list[str]:
    """Return what went wrong outside the steps."""
    failures: list[str] = []
    try:
        with running(study, watcher, keys, steps) as run:
            if through_dagster:
                # Dagster takes longer to record a step than to reuse it, and the workers need not await its import.
                run.start()
                from cohortex_assets.materialise import materialise

                failures = materialise(run, [key for key in keys if key not in run.record.started])
            else:
                run.execute_remaining()
    except (Exception, pl.exceptions.PanicException) as error:
        return failures or [str(safe_failure(error, DATABASE, study.store))]
    return failures


def _is_known_to_dagster(study: StudyFile, steps: Mapping[str, Step]) -> bool:
    """Tell whether the last run that Dagster recorded ended with these settings and results."""
    return _receipt(study).is_file() and _receipt(study).read_text() == _state(study, steps)


def _is_up_to_date(study: StudyFile, steps: Mapping[str, Step]) -> bool:
    freshness = check_freshness(steps, study.store.current_snapshots())
    return not freshness.reasons and not study.store.current().failures


def _state(study: StudyFile, steps: Mapping[str, Step]) -> str:
    return digest([study.store.current().published_digest, {key: step.settings() for key, step in steps.items()}])


def _receipt(study: StudyFile) -> Path:
    return study.scratch / "dagster" / "last-run"
