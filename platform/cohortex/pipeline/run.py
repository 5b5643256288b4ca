"""Execute steps against the store, reusing whatever is unchanged."""

import datetime as dt
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version

import polars as pl

from cohortex.errors import CohortexError, SourceError, StoreError
from cohortex.harmonise.adapter import Adapter
from cohortex.pipeline.fingerprints import digest
from cohortex.pipeline.plan import check_freshness, fingerprints, plan
from cohortex.pipeline.publish import publish
from cohortex.pipeline.step import PageStep, StepContext, Summary, summary_of
from cohortex.pipeline.tracebacks import described
from cohortex.pipeline.withdrawals import withdraw
from cohortex.scoring.scorer import Scorer
from cohortex.settings import relative_name
from cohortex.store.snapshots import Manifest, Snapshot
from cohortex.study import StudyFile


@dataclass(frozen=True)
class Result:
    snapshot: Snapshot
    reused: bool

    @property
    def summary(self) -> Summary:
        return summary_of(self.snapshot)


class Watcher:
    """Hears how a run is going. This one stays silent."""

    def waiting(self) -> None:
        """Another run holds the store."""

    def started(self, key: str) -> None: ...

    def advanced(self, key: str, share: float) -> None: ...

    def ended(self, key: str, result: Result | CohortexError) -> None: ...

    def told(self, message: str) -> None: ...


class Run:
    """One run of a study. Get it from `running`."""

    def __init__(self, study: StudyFile, watcher: Watcher) -> None:
        self.study = study
        self.steps = plan(study)
        self.failures: dict[str, str] = {}
        self._watcher = watcher
        self._store = study.store
        for cohort in study.cohorts:
            try:
                withdraw(study, cohort, watcher.told)
            except SourceError as error:
                # The cohort's own step fails on the same list, if it is selected.
                watcher.told(f"The withdrawal list of {cohort} was not applied: {error}")
        self._snapshots = self._store.current_snapshots()

    def execute(self, key: str) -> Result:
        """Make a step's snapshot, or find it already made, and put it in force."""
        self._watcher.started(key)
        try:
            result = self._snapshot(key)
        except CohortexError as error:
            failure = type(error)(str(error))
        except OSError as error:
            failure = StoreError(f"{error.strerror or 'A file could not be used'}. Details: {self._logged(key, error)}")
        except (Exception, pl.exceptions.PanicException) as error:
            # A library's message can quote participants' rows, so it goes no further.
            failure = CohortexError(
                f"Unexpected {type(error).__name__}{_in_plugin(error)}. Details: {self._logged(key, error)}"
            )
        else:
            self._watcher.ended(key, result)
            return result
        self.failures[key] = str(failure)
        self._watcher.ended(key, failure)
        # Raised outside the handlers, so that the original exception does not travel along as its context.
        raise failure

    def publish(self) -> bool:
        """Bring the database and the reports up to date with the snapshots. Return whether they changed."""
        as_before = check_freshness(self.steps, self._snapshots, excused=self.failures).current
        if self.failures and fingerprints(as_before) == self._store.current().published:
            return False
        self._report_on_what_succeeded()
        return publish(self.study, self.steps, self._snapshots, self.failures, self._watcher.told)

    def _snapshot(self, key: str) -> Result:
        if key not in self.steps:
            raise StoreError(f"{key} is no longer in the study file. Reload the definitions.")
        step = self.steps[key]
        freshness = check_freshness(self.steps, self._snapshots)
        valid, why_not = freshness.current, freshness.reasons
        if absent := [need for need in step.needs if need not in valid]:
            raise StoreError(f"{absent[0]} must be made first: {why_not[absent[0]]}.")
        upstream = step.upstream(valid)
        settings, code, inputs = step.settings(), step.code(), step.inputs()
        fingerprint = digest([key, settings, code, inputs, fingerprints(upstream)])[:20]

        snapshot = self._store.find(key, fingerprint)
        reused = snapshot is not None and not snapshot.manifest.people_withdrawn
        if snapshot is None or not reused:
            with self._store.drafting(fingerprint) as folder:
                summary = step.make(
                    StepContext(fingerprint, folder, upstream, lambda share: self._watcher.advanced(key, share))
                )
                if step.inputs() != inputs:
                    raise StoreError("Its files changed while they were being read. Run again.")
                manifest = Manifest(
                    key=key,
                    fingerprint=fingerprint,
                    version=version("cohortex"),
                    code=code,
                    settings=settings,
                    inputs=_recorded(inputs, summary),
                    upstream=fingerprints(upstream),
                    summary=summary.model_dump(mode="json"),
                )
                snapshot = self._store.seal(folder, manifest)
        self._store.make_current(snapshot)
        self._snapshots[key] = snapshot
        return Result(snapshot, reused)

    def _report_on_what_succeeded(self) -> None:
        """Make the pages of which some cohort failed or was not selected."""
        valid = check_freshness(self.steps, self._snapshots).current
        for key, step in self.steps.items():
            is_due = isinstance(step, PageStep) and key not in {*valid, *self.failures}
            if is_due and any(source in valid for source in step.shown_upstream):
                with suppress(CohortexError):
                    self.execute(key)

    def _logged(self, key: str, error: BaseException) -> str:
        """Write where an error arose to a file in the store, and return the file's name."""
        path = self._store.folder / "logs" / f"{dt.datetime.now():%Y%m%d-%H%M%S}-{key.replace('/', '-')}.txt"
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_text(described(error), encoding="utf-8")
        except OSError:
            return "none could be written"
        return relative_name(path, self.study.folder)


@contextmanager
def running(study: StudyFile, watcher: Watcher | None = None) -> Iterator[Run]:
    """Hold the store for a run, and publish whatever stands when it ends, however it ends."""
    watcher = watcher or Watcher()
    with study.store.writing(watcher.waiting):
        run = Run(study, watcher)
        try:
            yield run
        finally:
            run.publish()


def _in_plugin(error: BaseException) -> str:
    """Name the adapter or scorer in whose code an error arose."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    plugins = [owner for owner in owners if isinstance(owner, Adapter | Scorer)]
    return f" in {plugins[0].name}" if plugins else ""


def _recorded(inputs: dict[str, str], summary: Summary) -> dict[str, str]:
    """Name the tables that were read, but not files such as scans, whose names can be participants' ids."""
    tables = {name: inputs[name] for name in summary.details.get("files_read", []) if name in inputs}
    return tables | ({"(all files)": digest(inputs)} if len(tables) < len(inputs) else {})
