"""Execute steps against the store, reusing whatever is unchanged. Every way of starting a run comes through here."""

import logging
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import polars as pl
from pydantic import BaseModel, Field

from cohortex.errors import CohortexError, SourceError, StoreError
from cohortex.parallel.workers import tasks_for
from cohortex.pipeline.ahead import Lookahead
from cohortex.pipeline.compute import workers_of
from cohortex.pipeline.contents import Contents, choose_contents, rests_on_withdrawn_people
from cohortex.pipeline.making import Recipe
from cohortex.pipeline.model_step import ModelStep
from cohortex.pipeline.plan import Freshness, check_freshness, plan, select
from cohortex.pipeline.publish import publish
from cohortex.pipeline.step import GatheringStep, PageStep, Step, Summary, summary_of
from cohortex.pipeline.tracebacks import safe_failure
from cohortex.pipeline.withdrawals import report_namesakes, withdraw
from cohortex.store.access import commit_lock, write_failure
from cohortex.store.documents import FORMAT
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


@dataclass(frozen=True)
class Result:
    snapshot: Snapshot
    reused: bool
    reason: str
    """Why it was made, or reused."""
    is_first: bool
    """Whether the step had no result before."""

    @property
    def summary(self) -> Summary:
        return summary_of(self.snapshot)


class RunRecord(BaseModel):
    """What a run was asked for, and how far it has come."""

    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    selected: set[str] = set()
    started: set[str] = set()
    succeeded: set[str] = set()
    failures: dict[str, str] = {}


class Watcher:
    """Is told how a run is going. This one logs the warnings, and shows no progress."""

    def waiting(self) -> None:
        """Another run holds the store."""

    def started(self, key: str) -> None: ...

    def advanced(self, key: str, share: float) -> None: ...

    def ended(self, key: str, result: Result | CohortexError, seconds: float) -> None: ...

    def told(self, message: str) -> None:
        logging.getLogger("cohortex").warning(message)


class Run:
    """One run of a study. Whoever makes one must hold a lock on the store, as `running` does."""

    def __init__(
        self, study: StudyFile, watcher: Watcher, record: RunRecord, steps: dict[str, Step] | None = None
    ) -> None:
        self.study = study
        self.steps = steps or plan(study)
        self.record = record
        self.made: list[str] = []
        """The keys of the steps that could not be reused, and were made."""
        self._watcher = watcher
        self._store = study.store
        self._snapshots = self._store.current_snapshots()
        self._finished: Contents | None = None
        self._workers = workers_of(study)
        self._ahead = Lookahead(
            study, self.steps, self._snapshots, record.selected, record.started, record.succeeded, watcher.advanced
        )

    @property
    def failures(self) -> dict[str, str]:
        return self.record.failures

    def start(self) -> None:
        """Reuse what is unchanged, and set this machine's workers going, for a caller that has other things to do."""
        pool = None if self.study.compute.scheduler else self._workers.pool()
        if pool:
            pool.warm_up(plan.__module__)
        self._reuse_unchanged()
        if pool:
            with tasks_for(self._workers):
                self._ahead.start()

    def _reuse_unchanged(self) -> None:
        """Execute the selected steps that are sure to keep their latest result, whatever the others make."""
        results = {key: step for key, step in self.steps.items() if not isinstance(step, GatheringStep)}
        current = check_freshness(results, self._snapshots).current
        for key, snapshot in current.items():
            step = self.steps[key]
            is_next = key in self.record.selected and self.record.succeeded.issuperset(step.needs)
            if is_next and step.reachable_inputs(step.upstream(current)) is not None and not snapshot.damaged_files:
                self.execute(key)

    def execute(self, key: str) -> Result:
        """Make a step's snapshot, or find it already made, and record it as the step's latest result."""
        self._finished = None
        self.record.started.add(key)
        self._watcher.started(key)
        start = time.perf_counter()
        try:
            with self._with_workers():
                result = self._result(key)
        except (Exception, pl.exceptions.PanicException) as error:
            failure = safe_failure(error, key, self._store)
        else:
            self.record.succeeded.add(key)
            if not result.reused:
                self.made.append(key)
            self._watcher.ended(key, result, time.perf_counter() - start)
            return result
        self.failures[key] = str(failure)
        self._watcher.ended(key, failure, time.perf_counter() - start)
        # Raised outside the handler, so that the original exception does not travel along as its context.
        raise failure

    def execute_remaining(self, *, pages_only: bool = False) -> None:
        """Execute the selected steps that have not been started, and redraw pages, as far as failures allow."""
        for key, step in self.steps.items():
            gathers = isinstance(step, GatheringStep)
            # A page that was drawn early in the run can be overtaken by counts that were made after it.
            is_open = key not in self.record.started or (gathers and key in self.record.succeeded)
            if is_open and (gathers or not pages_only):
                with suppress(CohortexError), self._with_workers():
                    if self._is_due(step):
                        self.execute(key)

    def finish(self) -> Contents:
        """Make what can still be made, and publish. Doing so again costs nothing."""
        if self._finished is None:
            record = self.record
            # Dagster skips everything behind a failure, though some of it can be made.
            was_interrupted = not record.started <= {*record.succeeded, *record.failures}
            if was_interrupted or self._ahead.is_busy:
                self.stop_workers()
            try:
                self.execute_remaining(pages_only=was_interrupted or not record.failures)
            finally:
                self.stop_workers()
            self._finished = self.publish(may_remove=record.selected | record.started <= record.succeeded)
        return self._finished

    def stop_workers(self) -> None:
        """End the workers, and give up whatever they have in hand."""
        self._workers.close()
        self._ahead.stop()

    def publish(self, *, may_remove: bool = False) -> Contents:
        """Bring the database and the reports up to date with the snapshots, and return what they hold."""
        # A failure is shown until its step succeeds, as it is in Dagster.
        earlier = self._store.current().failures
        failures = {key: earlier[key] for key in earlier if key not in self.record.succeeded} | self.failures
        contents = choose_contents(self._store, self.steps, self._snapshots, failures, may_remove=may_remove)
        if self._snapshots or failures or self._store.database.exists():
            publish(self.study, contents, self.record.id, self._watcher.told)
        return contents

    @contextmanager
    def _with_workers(self) -> Iterator[None]:
        with tasks_for(self._workers), self._ahead.alongside():
            yield

    def _result(self, key: str) -> Result:
        if key not in self.steps:
            raise StoreError(f"{key} has left the study file. Reload the definitions.")
        step, freshness = self.steps[key], self._freshness(key)
        if absent := [need for need in step.needs if need not in freshness.current]:
            raise StoreError(f"{absent[0]} must be made first: {freshness.reasons[absent[0]]}.")

        recipe = Recipe(step, step.upstream(freshness.current), step.disclosure(freshness.current))
        obtained = self._ahead.obtain(recipe)
        snapshot = obtained.snapshot
        if obtained.damaged:
            self._watcher.told(f"{obtained.damaged.label} is damaged, so it is made again.")
        if left_out := self._left_out(step, freshness):
            self._watcher.told(f"{key} leaves out what is not up to date: {', '.join(left_out)}.")
        with commit_lock(self._store.folder):
            self._store.make_current(snapshot)
        result = Result(snapshot, obtained.reused, obtained.reason, is_first=key not in self._snapshots)
        self._snapshots[key] = snapshot
        return result

    def _is_due(self, step: Step) -> bool:
        """Tell whether a step is still to be executed. It never is if what it needs is stale."""
        freshness = self._freshness(step.key)
        current = freshness.current
        if any(need not in current for need in step.needs):
            return False
        unfinished = self.record.selected - self.record.succeeded
        if step.key in unfinished and unfinished.isdisjoint(step.shown_upstream):
            return True
        if isinstance(step, GatheringStep):
            has_something_to_show = any(source in current for source in step.shown_upstream)
            # One cohort's failure does not cost the others their page. The page that it replaces is kept beside it.
            may_leave_out = isinstance(step, PageStep) and step.key in unfinished and bool(self.failures)
            loses_nothing = may_leave_out or not self._left_out(step, freshness)
            return step.key not in current and has_something_to_show and loses_nothing
        if isinstance(step, ModelStep) and step.key in unfinished:
            # Its training cohort could not be read. It is not trained again, but serves the other cohorts as it is.
            return Recipe(step, step.upstream(current)).reusable() is not None
        return False

    def _left_out(self, step: Step, freshness: Freshness) -> list[str]:
        """Return the stale results that a step's published page shows, and that a new page would have to drop."""
        page = self._snapshots.get(step.key)
        if page is None or not isinstance(step, GatheringStep):
            return []
        stale = [key for key in step.shown_upstream if key in page.manifest.upstream and key not in freshness.current]
        return [] if stale and rests_on_withdrawn_people(self._store, page.manifest.upstream) else stale

    def _freshness(self, last: str) -> Freshness:
        """Check the steps up to one. To check later pages too would audit counts that are about to change."""
        keys = list(self.steps)
        return check_freshness({key: self.steps[key] for key in keys[: keys.index(last) + 1]}, self._snapshots)


def run_study(study: StudyFile, cohorts: Collection[str] = (), models: Collection[str] = ()) -> Run:
    """Run the whole study, or the part that `select` gives for some cohorts and models. Failures are not raised."""
    with running(study, selected=select(study, cohorts, models)) as run:
        run.execute_remaining()
    return run


@contextmanager
def running(
    study: StudyFile,
    watcher: Watcher | None = None,
    selected: Collection[str] = (),
    steps: dict[str, Step] | None = None,
) -> Iterator[Run]:
    """Hold the store for a run of the `selected` steps, and publish the results when it ends, however it ends.

    `steps` is a plan that has just looked at the files and the code, and so need not look again.
    """
    with resuming(study, watcher or Watcher(), RunRecord(selected=set(selected)), steps) as run:
        yield run


@contextmanager
def resuming(
    study: StudyFile, watcher: Watcher, record: RunRecord, steps: dict[str, Step] | None = None
) -> Iterator[Run]:
    """Do as `running` does, for a run that has come as far as `record` says."""
    with study.store.writing(watcher.waiting):
        for plugin, problem in study.registry.problems.items():
            watcher.told(f"The plugin {plugin} failed, so the run is without what it adds: {problem}")
        apply_withdrawals(study, watcher)
        run = Run(study, watcher, record, steps)
        try:
            yield run
        finally:
            run.finish()
        report_namesakes(study, watcher.told)
        if notice := study.store.stale_notice():
            watcher.told(notice)


def apply_withdrawals(study: StudyFile, watcher: Watcher) -> None:
    """Carry out every cohort's withdrawal list. The whole store must be held."""
    for cohort in study.cohorts:
        try:
            withdraw(study, cohort, watcher.told)
        except SourceError as error:
            # The cohort's own step fails on the same list, if it is selected.
            watcher.told(f"The withdrawal list of {cohort} was not applied: {error}")
        except OSError as error:
            raise write_failure(study.store.folder, error) from None
