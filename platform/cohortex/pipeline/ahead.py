"""Make later steps' snapshots while a run waits for its workers.

Nothing here changes what the store shows. The run still executes each step in its turn, and finds the work done.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from cohortex.parallel.turns import Job, Turns, let_others_go_on
from cohortex.pipeline.auditing import audit_cohort
from cohortex.pipeline.evaluation_step import EvaluationStep
from cohortex.pipeline.keys import holds_people
from cohortex.pipeline.making import Obtained, Recipe
from cohortex.pipeline.plan import check_freshness, predecessors
from cohortex.pipeline.step import PageStep, Step
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


@dataclass
class _Attempt:
    has_ended: bool = False
    recipe: Recipe | None = None
    obtained: Obtained | None = None
    error: BaseException | None = None


@dataclass
class Lookahead:
    study: StudyFile
    steps: Mapping[str, Step]
    snapshots: Mapping[str, Snapshot]
    """Each step's latest result, which the run keeps up to date, as it does `started` and `succeeded`."""
    selected: Collection[str]
    started: Collection[str]
    succeeded: Collection[str]
    progress: Callable[[str, float], None]

    def __post_init__(self) -> None:
        self._attempts: dict[str, _Attempt] = {}
        self._turns = Turns(self._next_job)
        self._is_stopped = False
        self._has_begun_database = False
        self._audited: set[str] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._turns)

    def alongside(self) -> AbstractContextManager[None]:
        """Make later steps whenever a block waits for the workers."""
        return self._turns.taken()

    def start(self) -> None:
        """Give the workers the tasks of the first steps, and do not wait for them."""
        with self.alongside():
            while self._turns.start_job():
                pass

    def stop(self) -> None:
        """Give up the steps that are under way, and begin no more."""
        self._is_stopped = True
        self._turns.abandon()
        self._attempts.clear()

    def obtain(self, recipe: Recipe) -> Obtained:
        """Return a step's snapshot: the one made ahead from the same recipe, or else one that is found or made now."""
        key = recipe.step.key
        attempt = self._attempts.get(key)
        while attempt and not attempt.has_ended:
            let_others_go_on()
        self._attempts.pop(key, None)
        if attempt and attempt.recipe and attempt.recipe.is_like(recipe):
            if attempt.error:
                raise attempt.error
            if attempt.obtained:
                return attempt.obtained
        return recipe.obtain(partial(self.progress, key))

    def _made(self) -> dict[str, Snapshot]:
        return {key: attempt.obtained.snapshot for key, attempt in self._attempts.items() if attempt.obtained}

    def _next_job(self) -> Job | None:
        unfinished = set(self.selected).difference(self.succeeded, self._made())
        # An evaluation is many short tasks, which fill the gaps that the other steps leave.
        for key, step in sorted(self.steps.items(), key=lambda entry: isinstance(entry[1], EvaluationStep)):
            is_open = key in unfinished and key not in self.started and key not in self._attempts
            if is_open and not self._is_stopped and unfinished.isdisjoint(self._before[key]):
                self._attempts[key] = _Attempt()
                return partial(self._make, step, self._attempts[key])
        if self._is_stopped or not unfinished:
            return None
        if cohort := next(iter(self._ready_for_audit(unfinished)), None):
            self._audited.add(cohort)
            return partial(self._audit, cohort)
        if not (self._has_begun_database or any(map(holds_people, unfinished))):
            self._has_begun_database = True
            return self._begin_database
        return None

    def _ready_for_audit(self, unfinished: Collection[str]) -> list[str]:
        """Return the cohorts that a page is still to show, and that nothing else is still to count."""
        steps = [step for key, step in self.steps.items() if key in unfinished]
        counted = {cohort for step in steps if not isinstance(step, PageStep) for cohort in step.cohorts}
        return [cohort for step in steps for cohort in step.cohorts if cohort not in (*counted, *self._audited)]

    def _audit(self, cohort: str) -> None:
        """Audit a cohort's counts for the pages, which find the answer kept, or else meet the failure themselves."""
        with suppress(Exception, pl.exceptions.PanicException):
            audit_cohort(self.study, cohort, self._current())

    def _begin_database(self) -> None:
        """Fill the database's large tables, which the steps that are left do not change."""
        from cohortex.pipeline.database_tables import DatabaseTables

        # Whatever fails here fails again when the run publishes, and is reported then.
        with suppress(Exception, pl.exceptions.PanicException):
            current, keys = self._current(), list(filter(holds_people, self.steps))
            if all(key in current for key in keys):
                DatabaseTables(self.study, {key: current[key] for key in keys}).base()

    def _current(self) -> dict[str, Snapshot]:
        results = {key: each for key, each in self.steps.items() if not isinstance(each, PageStep)}
        return check_freshness(results, {**self.snapshots, **self._made()}).current

    @cached_property
    def _before(self) -> dict[str, list[str]]:
        return {key: [*step.needs, *predecessors(step, self.steps.values())] for key, step in self.steps.items()}

    def _make(self, step: Step, attempt: _Attempt) -> None:
        try:
            current = self._current()
            if all(need in current for need in step.needs):
                attempt.recipe = Recipe(step, step.upstream(current), step.disclosure(current))
                attempt.obtained = attempt.recipe.obtain(partial(self.progress, step.key))
        except (Exception, pl.exceptions.PanicException) as error:
            attempt.error = error
        finally:
            attempt.has_ended = True
