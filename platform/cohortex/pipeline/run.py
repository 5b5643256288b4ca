"""Execute steps against the store, reusing whatever is unchanged."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import polars as pl

from cohortex.errors import CohortexError, SourceError, StoreError
from cohortex.pipeline.contents import Contents, choose_contents, rests_on_withdrawn_people
from cohortex.pipeline.making import Recipe
from cohortex.pipeline.model_step import ModelStep
from cohortex.pipeline.plan import Freshness, check_freshness, fingerprints, plan
from cohortex.pipeline.publish import is_published, publish
from cohortex.pipeline.step import GatheringStep, Step, Summary, summary_of
from cohortex.pipeline.tracebacks import safe_failure
from cohortex.pipeline.withdrawals import report_namesakes, withdraw
from cohortex.store.access import write_failure
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


@dataclass(frozen=True)
class Result:
    snapshot: Snapshot
    reused: bool

    @property
    def summary(self) -> Summary:
        return summary_of(self.snapshot)


class Watcher:
    """Is told how a run is going. This one logs the warnings, and shows no progress."""

    def waiting(self) -> None:
        """Another run holds the store."""

    def started(self, key: str) -> None: ...

    def advanced(self, key: str, share: float) -> None: ...

    def ended(self, key: str, result: Result | CohortexError) -> None: ...

    def told(self, message: str) -> None:
        logging.getLogger("cohortex").warning(message)


class Run:
    """One run of a study. Get it from `running`."""

    def __init__(self, study: StudyFile, watcher: Watcher, selected: Collection[str]) -> None:
        self.study = study
        self.steps = plan(study)
        self.results: dict[str, Result] = {}
        self.failures: dict[str, str] = {}
        self._selected = self.steps.keys() & selected
        self._started: set[str] = set()
        self._watcher = watcher
        self._store = study.store
        for plugin, problem in study.registry.problems.items():
            watcher.told(f"The plugin {plugin} failed, so the run is without what it adds: {problem}")
        for cohort in study.cohorts:
            try:
                withdraw(study, cohort, watcher.told)
            except SourceError as error:
                # The cohort's own step fails on the same list, if it is selected.
                watcher.told(f"The withdrawal list of {cohort} was not applied: {error}")
            except OSError as error:
                raise write_failure(self._store.folder, error) from None
        self._snapshots = self._store.current_snapshots()

    @property
    def made(self) -> list[str]:
        """The keys of the steps that could not be reused, and were made."""
        return [key for key, result in self.results.items() if not result.reused]

    def execute(self, key: str) -> Result:
        """Make a step's snapshot, or find it already made, and record it as the step's latest result."""
        self._started.add(key)
        self._watcher.started(key)
        try:
            result = self._result(key)
        except (Exception, pl.exceptions.PanicException) as error:
            failure = safe_failure(error, key, self._store)
        else:
            self.results[key] = result
            self._watcher.ended(key, result)
            return result
        self.failures[key] = str(failure)
        self._watcher.ended(key, failure)
        # Raised outside the handler, so that the original exception does not travel along as its context.
        raise failure

    def execute_remaining(self, *, pages_only: bool = False) -> None:
        """Execute the selected steps that have not been started, and redraw pages, as far as failures allow."""
        for key, step in self.steps.items():
            gathers = isinstance(step, GatheringStep)
            # A page that was drawn early in the run can be overtaken by counts that were made after it.
            is_open = key not in self._started or (gathers and key in self.results)
            if is_open and (gathers or not pages_only):
                with suppress(CohortexError):
                    if self._is_due(step):
                        self.execute(key)

    def publish(self) -> bool:
        """Bring the database and the reports up to date with the snapshots. Return whether they changed."""
        # Dagster skips everything behind a failure, though some of it can be made.
        was_interrupted = not self._started <= {*self.results, *self.failures}
        self.execute_remaining(pages_only=was_interrupted or not self.failures)
        contents = self._contents()
        if self.failures and self._changes_nothing(contents):
            return False
        return publish(self.study, contents, self._watcher.told)

    def _result(self, key: str) -> Result:
        if key not in self.steps:
            raise StoreError(f"{key} is no longer in the study file. Reload the definitions.")
        step, freshness = self.steps[key], self._freshness(key)
        if absent := [need for need in step.needs if need not in freshness.current]:
            raise StoreError(f"{absent[0]} must be made first: {freshness.reasons[absent[0]]}.")

        recipe = Recipe(step, step.upstream(freshness.current), step.disclosure(freshness.current))
        if recipe.earlier and recipe.earlier.damaged_files:
            self._watcher.told(f"{recipe.earlier.label} is damaged, so it is made again.")
        reused = recipe.reusable()
        snapshot = reused or recipe.make(lambda share: self._watcher.advanced(key, share))
        if left_out := self._left_out(step, freshness):
            self._watcher.told(f"{key} leaves out what is not up to date: {', '.join(left_out)}.")
        self._store.make_current(snapshot)
        self._snapshots[key] = snapshot
        return Result(snapshot, reused=reused is not None)

    def _is_due(self, step: Step) -> bool:
        """Tell whether a step is still to be executed. It never is if what it needs is stale."""
        freshness = self._freshness(step.key)
        current = freshness.current
        if any(need not in current for need in step.needs):
            return False
        unfinished = self._selected - self.results.keys()
        if step.key in unfinished and unfinished.isdisjoint(step.shown_upstream):
            return True
        if isinstance(step, GatheringStep):
            has_something_to_show = any(source in current for source in step.shown_upstream)
            return step.key not in current and has_something_to_show and not self._left_out(step, freshness)
        if isinstance(step, ModelStep) and step.key in self._selected:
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

    def _changes_nothing(self, contents: Contents) -> bool:
        """Tell whether all that the store would gain is the news of this run's failures."""
        before = self._store.current()
        unaffected = check_freshness(self.steps, self._snapshots, ignore_settings=self.failures).current
        stale_anyway = contents.stale.keys() - unaffected.keys()
        has_same_marks = stale_anyway <= set(before.stale) <= contents.stale.keys()
        has_same_results = fingerprints(contents.shown) == before.published
        return has_same_results and has_same_marks and (is_published(self.study) or not contents.shown)

    def _contents(self) -> Contents:
        has_succeeded = self._selected | self._started <= self.results.keys()
        return choose_contents(self._store, self.steps, self._snapshots, self.failures, may_remove=has_succeeded)

    def _freshness(self, last: str) -> Freshness:
        """Check the steps up to one. To check later pages too would audit counts that are about to change."""
        keys = list(self.steps)
        return check_freshness({key: self.steps[key] for key in keys[: keys.index(last) + 1]}, self._snapshots)


@contextmanager
def running(study: StudyFile, watcher: Watcher | None = None, selected: Collection[str] = ()) -> Iterator[Run]:
    """Hold the store for a run of the `selected` steps, and publish the results when it ends, however it ends."""
    watcher = watcher or Watcher()
    with study.store.writing(watcher.waiting):
        run = Run(study, watcher, selected)
        try:
            yield run
        finally:
            run.publish()
        report_namesakes(study, watcher.told)
        if notice := study.store.stale_notice():
            watcher.told(notice)
