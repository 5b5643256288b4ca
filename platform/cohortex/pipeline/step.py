"""What all steps share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from cohortex.pipeline.fingerprints import code_digest, file_digests
from cohortex.settings import relative_name
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile

SITE = "site"
"""The folder of a snapshot whose files go into `reports/`."""


class Check(BaseModel):
    passed: bool
    detail: str


class Summary(BaseModel):
    """What a step has to say. It reaches logs, Dagster and reports, so it holds counts and never a participant."""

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


Work = StepContext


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
        """The steps to draw an arrow from, where the others follow from these."""
        return self.needs

    @property
    def constants(self) -> dict[str, str]:
        """The columns that its tables gain in the database."""
        return {name: getattr(self, name) for name in ("model", "cohort") if hasattr(self, name)}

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


class PageStep(Step):
    """Draws on whichever of the steps before it succeeded, so it is made even where Dagster would skip it."""
