"""The keys, edges and code versions of a study's assets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import dagster as dg

from cohortex.pipeline.cohort_step import CohortStep
from cohortex.pipeline.keys import DATABASE
from cohortex.pipeline.plan import plan, predecessors
from cohortex.pipeline.step import Step
from cohortex.store.files import digest
from cohortex.study import StudyFile


@dataclass(frozen=True)
class StudyGraph:
    """A study's assets: one for each download, one for each step, and one for the database.

    Dagster calls an asset stale only if its own code version or a direct parent has changed. So that a change reaches
    all that follows it, each asset also has the downloads behind it as parents, and its code version covers those of
    the steps behind it.
    """

    study: StudyFile
    steps: Mapping[str, Step]
    prefix: Sequence[str] = ()
    host_assets: Mapping[str, Sequence[dg.AssetKey]] = field(default_factory=dict)
    """For a cohort's name, the assets of the surrounding project that come before it."""

    def reloaded(self) -> "StudyGraph":
        """Return the graph of the study as its folder holds it at this moment."""
        study = StudyFile.load(self.study.folder)
        return replace(self, study=study, steps=plan(study))

    def asset_key(self, key: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, *key.split("/")])

    def name(self, key: str) -> str:
        """Return a name for an op, a group or a sensor, which no other study of the project has."""
        return "__".join(self.asset_key(key).path).replace("-", "_")

    @cached_property
    def downloads(self) -> dict[str, CohortStep]:
        """The key of each download, with the step that reads it."""
        return {f"downloads/{step.cohort}": step for step in self.steps.values() if isinstance(step, CohortStep)}

    def parents(self, key: str) -> list[dg.AssetKey]:
        """Return the assets that a step or the database depends on."""
        step = self.steps.get(key)
        of_the_host = self.host_assets.get(step.cohort, ()) if isinstance(step, CohortStep) else ()
        downloads = [name for name, cohort in self.downloads.items() if cohort.key in self._lineage[key]]
        return [*of_the_host, *map(self.asset_key, (*self._upstream[key], *downloads))]

    def code_version(self, key: str) -> str:
        return digest([self._own_versions[each] for each in sorted(self._lineage[key])])[:12]

    def definitions_digest(self) -> str:
        """Return a digest that changes when Dagster must load the definitions again."""
        return digest(self._own_versions)

    def inputs_digest(self) -> str:
        """Return a digest of all that the results depend on: the definitions and the downloads."""
        return digest([self.definitions_digest(), [step.download_version() for step in self.downloads.values()]])

    @cached_property
    def _upstream(self) -> dict[str, list[str]]:
        upstream = {key: predecessors(step, self.steps.values()) for key, step in self.steps.items()}
        drawn_on = {key for keys in upstream.values() for key in keys}
        return upstream | {DATABASE: [key for key in self.steps if key not in drawn_on]}

    @cached_property
    def _lineage(self) -> dict[str, set[str]]:
        """Each key, with itself and all the steps that its result is made from."""
        lineage: dict[str, set[str]] = {}
        for key, step in self.steps.items():
            lineage[key] = {key}.union(*(lineage[each] for each in (*step.shown_upstream, *step.needs)))
        return lineage | {DATABASE: set(self.steps)}

    @cached_property
    def _own_versions(self) -> dict[str, str]:
        return {key: digest([step.used_code.digest, step.settings()]) for key, step in self.steps.items()}
