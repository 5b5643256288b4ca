"""Make one step's snapshot, or find that it has been made before."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

from cohortex.disclosure.control import Disclosure
from cohortex.errors import StoreError
from cohortex.pipeline.auditing import decisions_digest
from cohortex.pipeline.fingerprints import digest, recorded_inputs
from cohortex.pipeline.plan import changed_upstream, content_digests, fingerprints
from cohortex.pipeline.step import Step, StepContext
from cohortex.store.documents import Manifest
from cohortex.store.snapshots import Snapshot


@dataclass(frozen=True)
class Recipe:
    """A step with the snapshots that it is to be made from."""

    step: Step
    upstream: Mapping[str, Snapshot]
    disclosure: Disclosure | None = None

    @cached_property
    def decisions(self) -> str:
        return decisions_digest(self.disclosure)

    @cached_property
    def inputs(self) -> dict[str, str]:
        return self.step.inputs()

    @cached_property
    def fingerprint(self) -> str:
        step = self.step
        made_from = [self.inputs, fingerprints(self.upstream), self.decisions]
        return digest([step.key, step.settings(), step.code(), *made_from])[:20]

    @cached_property
    def earlier(self) -> Snapshot | None:
        """The snapshot that an earlier run made with the same fingerprint."""
        return self.step.study.store.find(self.step.key, self.fingerprint)

    def reusable(self) -> Snapshot | None:
        """Return the earlier snapshot, if it is as it was written and was made from these very files upstream."""
        earlier = self.earlier
        if earlier is None or earlier.manifest.people_withdrawn or earlier.damaged_files:
            return None
        return None if changed_upstream(earlier, self.upstream) else earlier

    def make(self, progress: Callable[[float], None]) -> Snapshot:
        step, store = self.step, self.step.study.store
        for snapshot in self.upstream.values():
            snapshot.verify()
        with store.drafting(self.fingerprint) as folder:
            disclosure = self.disclosure or Disclosure(step.study.smallest_count, frozenset())
            summary = step.make(StepContext(self.fingerprint, folder, self.upstream, progress, disclosure))
            if step.inputs() != self.inputs:
                raise StoreError("Its files changed while they were being read. Run again.")
            manifest = Manifest(
                key=step.key,
                fingerprint=self.fingerprint,
                version=version("cohortex"),
                code=step.code(),
                settings=step.settings(),
                inputs=recorded_inputs(self.inputs, summary.details.get("files_read", [])),
                upstream=fingerprints(self.upstream),
                upstream_contents=content_digests(self.upstream),
                decisions=self.decisions,
                summary=summary.model_dump(mode="json"),
            )
            return store.seal(folder, manifest)
