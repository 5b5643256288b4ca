"""What all steps share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from cohortex.disclosure.control import Disclosure
from cohortex.pipeline.auditing import disclosure_of
from cohortex.pipeline.fingerprints import code_digest, file_digests
from cohortex.settings import relative_name
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile

SITE = "site"
"""The folder of a snapshot whose files go into `reports/`."""

_NAMED_BY_KIND = {
    "cohorts": ("cohort",),
    "models": ("model",),
    "scores": ("model", "cohort"),
    "evaluations": ("model", "cohort"),
    "reports": ("model",),
}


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


def names_in(key: str) -> dict[str, str]:
    """Return the model and the cohort that a step's key names. Its tables gain them as columns in the database."""
    kind, *names = key.split("/")
    return dict(zip(_NAMED_BY_KIND.get(kind, ()), names, strict=False))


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


@dataclass(frozen=True)
class Step(ABC):
    """One result of a study. It is made again only when its inputs, settings, code or upstream snapshots change."""

    study: StudyFile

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

    def agrees_with(self, stored: Mapping[str, Any]) -> bool:
        """Tell whether a snapshot with these settings is what the study file asks for."""
        return stored == self.settings()

    def code(self) -> str:
        return code_digest()

    def inputs(self) -> dict[str, str]:
        """Return the digest of each file that it reads."""
        return {}

    @abstractmethod
    def make(self, context: StepContext) -> Summary:
        """Write its files into `context.folder`."""

    def _digests(self, files: Iterable[Path]) -> dict[str, str]:
        digests = file_digests(files, self.study.scratch / "hashes")
        return {relative_name(path, self.study.folder): value for path, value in digests.items()}

    def _dumped(self, settings: BaseModel, **which: Any) -> dict[str, Any]:
        return settings.model_dump(mode="json", context={"folder": self.study.folder}, **which)


class GatheringStep(Step):
    """A step over several results. It can be made from some of them, so one that failed does not hold it up."""


class PageStep(GatheringStep):
    """A page under `reports/`. It is drawn after all that counts its cohorts' people, since those counts limit it."""

    def disclosure(self, current: Mapping[str, Snapshot]) -> Disclosure:
        """It may show the counts of the steps that it needs, and of those that lead straight to it."""
        return disclosure_of(self.study, {*self.needs, *self.shown_upstream}, current)
