"""What all steps share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel

from cohortex.disclosure.control import Disclosure
from cohortex.pipeline.auditing import disclosure_of, has_tallies
from cohortex.pipeline.code import Code, code_of
from cohortex.pipeline.fingerprints import differing, file_digests
from cohortex.pipeline.kept_analyses import WORDING
from cohortex.pipeline.keys import names_in
from cohortex.settings import relative_name
from cohortex.store.files import digest
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile

Value = TypeVar("Value")

SITE = "site"
"""The folder of a snapshot whose files go into `reports/`."""


class Check(BaseModel):
    passed: bool
    detail: str


class Summary(BaseModel):
    """Describes a result. It reaches logs, Dagster and reports, so it holds counts and never a participant."""

    headline: str
    notes: list[str] = []
    checks: dict[str, Check] = {}
    counts: dict[str, int | float] = {}
    details: dict[str, Any] = {}


def summary_of(snapshot: Snapshot) -> Summary:
    return Summary.model_validate(snapshot.manifest.summary)


@dataclass(frozen=True)
class StepContext:
    """What a step is given to make its snapshot with."""

    fingerprint: str
    folder: Path
    upstream: Mapping[str, Snapshot]
    progress: Callable[[float], None]
    disclosure: Disclosure
    """For a page, what it may show. Other steps show nothing, and are given the strictest."""
    carried_over: Snapshot | None = None
    """A snapshot that was computed from the same values. The step copies from it whatever is slow to make."""


@dataclass(frozen=True)
class Step(ABC):
    """One result of a study. It is made again only when its inputs, settings, code or upstream snapshots change.

    It looks at its files and its code once. To look again, make a new plan.
    """

    study: StudyFile
    _memo: dict[tuple[str, ...], Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    checks: ClassVar[Mapping[str, str]] = {}
    """What each of its checks asks."""

    @property
    @abstractmethod
    def key(self) -> str:
        """Such as `scores/ad/clinic`: its kind, then its model and cohort."""

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    def needs(self) -> tuple[str, ...]:
        """The steps without which it cannot be made."""
        return ()

    def upstream(self, current: Mapping[str, Snapshot]) -> dict[str, Snapshot]:
        """Return the snapshots that it is made from, chosen from those that are up to date."""
        return {key: current[key] for key in self.needs}

    @property
    def shown_upstream(self) -> tuple[str, ...]:
        """The steps that lead straight to it in the graph of assets. Its other needs lie behind these."""
        return self.needs

    @property
    def constants(self) -> dict[str, str]:
        """Its model and its cohort, where it has them."""
        return names_in(self.key)

    @property
    def cohorts(self) -> tuple[str, ...]:
        """The cohorts whose people it counts or shows."""
        return (self.constants["cohort"],) if "cohort" in self.constants else ()

    def disclosure(self, current: Mapping[str, Snapshot]) -> Disclosure | None:
        """Return what it may publish, given all the results that are up to date. Only a page publishes anything."""
        return None

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Return the settings that it depends on, and no others."""

    def changed_settings(self, snapshot: Snapshot) -> list[str]:
        """Name the settings in which the study file differs from a snapshot."""
        return differing(snapshot.manifest.settings, self._once("settings", {}, self.settings))

    def plugins(self) -> list[object]:
        """Return the adapters, scorers and analyses that it calls."""
        return []

    @cached_property
    def used_code(self) -> Code:
        """The code that it can run. Only a page draws sections."""
        return code_of([self, *self.plugins()], uncalled=WORDING, memory=self._memory("code"))

    def inputs(self) -> dict[str, str]:
        """Return the digest of each file that its settings lead to."""
        return {}

    def seen_inputs(self, upstream: Mapping[str, Snapshot]) -> dict[str, str]:
        """Return the digests of all that it reads from outside the store, as they were when it first looked."""
        return self._once("inputs", {}, self.inputs)

    def has_changed_inputs(self, upstream: Mapping[str, Snapshot]) -> bool:
        """Tell whether its files have changed since it first looked."""
        return self.inputs() != self._once("inputs", {}, self.inputs)

    def reachable_inputs(self, upstream: Mapping[str, Snapshot]) -> dict[str, str] | None:
        """Return `seen_inputs`, or None if the files are out of reach, which is no sign that they have changed."""
        try:
            return self.seen_inputs(upstream)
        except Exception:
            # A run reports the cause if it has to make the step.
            return None

    def require_inputs(self, upstream: Mapping[str, Snapshot]) -> None:  # noqa: B027
        """Raise an error if a run should report that its files are out of reach, even with nothing to make."""

    @property
    def can_be_carried_over(self) -> bool:
        """Whether its `basis` holds the values that it uses, in place of the snapshots that they come from."""
        return False

    def basis(self, upstream: Mapping[str, Snapshot]) -> Any:
        """Return all that decides its result, other than its code. Its fingerprint is a digest of the two."""
        made_from = {key: snapshot.description_digest for key, snapshot in upstream.items()}
        return [self.settings(), self.seen_inputs(upstream), made_from]

    def sources(self, upstream: Mapping[str, Snapshot]) -> list[str]:
        """Return the digests of the files that it learns from."""
        return []

    @property
    def is_one_task(self) -> bool:
        """Whether a worker runs the whole of `make`. Any other step's `make` can give the workers tasks itself."""
        return False

    @abstractmethod
    def make(self, context: StepContext) -> Summary:
        """Write its files into `context.folder`."""

    def _once(self, name: str, upstream: Mapping[str, Snapshot], compute: Callable[[], Value]) -> Value:
        """Compute something once for each state of the snapshots that it comes from."""
        key = _memo_key(name, upstream)
        if key not in self._memo:
            self._memo[key] = compute()
        value: Value = self._memo[key]
        return value

    def _taken(self, name: str, upstream: Mapping[str, Snapshot], compute: Callable[[], Value]) -> Value:
        """Do as `_once` does for the last time, and let the value go."""
        value = self._once(name, upstream, compute)
        del self._memo[_memo_key(name, upstream)]
        return value

    def _memory(self, name: str) -> Path:
        """Return the file that remembers the digests of some of its files."""
        return self.study.scratch / "digests" / f"{self.key}.{name}.json"

    def _digests(self, files: Iterable[Path]) -> dict[str, str]:
        digests = file_digests(files, self._memory("inputs"))
        return {relative_name(path, self.study.folder): value for path, value in digests.items()}

    def _dumped(self, settings: BaseModel, **which: Any) -> dict[str, Any]:
        return settings.model_dump(mode="json", context={"folder": self.study.folder}, **which)


def _memo_key(name: str, upstream: Mapping[str, Snapshot]) -> tuple[str, ...]:
    return (name, *(snapshot.data_version for snapshot in upstream.values()))


class GatheringStep(Step):
    """A step over several results. It can be made from some of them, so one that failed does not hold it up."""

    @property
    def is_one_task(self) -> bool:
        return True


class PageStep(GatheringStep):
    """A page under `reports/`. It is drawn after all that counts its cohorts' people, since those counts limit it."""

    @cached_property
    def used_code(self) -> Code:
        return code_of([self, *self.plugins()], is_for_pages=True, memory=self._memory("code"))

    def disclosure(self, current: Mapping[str, Snapshot]) -> Disclosure:
        """It may show the counts of the steps that it needs, and of those that lead straight to it."""
        shown = {*self.needs, *self.shown_upstream}
        counting = {key: snapshot for key, snapshot in current.items() if has_tallies(snapshot)}
        # The counts of stale results limit it too.
        latest = digest(self.study.store.current().snapshots)
        return self._once(f"disclosure {latest}", counting, lambda: disclosure_of(self.study, shown, counting))
