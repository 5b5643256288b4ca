"""Make one step's snapshot, or find that it has been made before."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

from cohortex.disclosure.control import Disclosure
from cohortex.errors import PluginError, StoreError
from cohortex.parallel.folders import run_writing_tasks
from cohortex.parallel.tasks import report_progress
from cohortex.parallel.workers import active_workers
from cohortex.pipeline.auditing import decisions_digest
from cohortex.pipeline.code import library_versions
from cohortex.pipeline.fingerprints import recorded_inputs
from cohortex.pipeline.reasons import NOT_RUN, changed_upstream, content_digests, fingerprints, why_stale
from cohortex.pipeline.step import Step, StepContext, Summary
from cohortex.store.documents import Manifest
from cohortex.store.files import digest
from cohortex.store.snapshots import Snapshot

# What a snapshot goes on saying of its making when it is carried over to a new freeze or a new label.
_OF_THE_MAKING = ("created", "version", "libraries", "first_sources")


@dataclass(frozen=True)
class Obtained:
    """A step's snapshot, and how it came to be at hand."""

    snapshot: Snapshot
    reused: bool
    reason: str
    damaged: Snapshot | None
    """An earlier snapshot that would have served, had it been intact."""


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
    def fingerprint(self) -> str:
        step = self.step
        return digest([step.key, step.used_code.digest, step.basis(self.upstream), self.decisions])[:20]

    @property
    def reason(self) -> str:
        """Why the step's latest result will not do."""
        if self._latest is None:
            return NOT_RUN
        return self._why_stale(self._latest) or "its snapshot is damaged"

    @cached_property
    def earlier(self) -> Snapshot | None:
        """The step's latest snapshot if nothing has changed, or else an earlier one with the same fingerprint."""
        self.step.require_inputs(self.upstream)
        if self._latest and not self._why_stale(self._latest):
            return self._latest
        # The fingerprint of a model can take running the scorer's code, and reading all its rows.
        self._require_current_code()
        return self.step.study.store.find(self.step.key, self.fingerprint)

    def reusable(self) -> Snapshot | None:
        """Return the earlier snapshot, if it is as it was written and still holds.

        A model or scores that hold for a new freeze or a new label are described afresh, and not computed again.
        """
        earlier = self.earlier
        if earlier is None or earlier.manifest.people_withdrawn or earlier.damaged_files:
            return None
        if not self.step.can_be_carried_over:
            return None if changed_upstream(earlier, self.upstream) else earlier
        return self._sealed(lambda share: None, earlier) if self._why_stale(earlier) else earlier

    def obtain(self, progress: Callable[[float], None]) -> Obtained:
        """Reuse a snapshot if one will do, and make one if not."""
        damaged = self.earlier if self.earlier and self.earlier.damaged_files else None
        if reused := self.reusable():
            return Obtained(reused, True, "the store has a result made from the same inputs", damaged)
        reason = self.reason
        self._require_current_code()
        return Obtained(self._sealed(progress, None), False, reason, damaged)

    def is_like(self, other: "Recipe") -> bool:
        """Tell whether another recipe of the same step would give the same snapshot."""
        return self.decisions == other.decisions and content_digests(self.upstream) == content_digests(other.upstream)

    @cached_property
    def _latest(self) -> Snapshot | None:
        store = self.step.study.store
        fingerprint = store.current().snapshots.get(self.step.key)
        return store.find(self.step.key, fingerprint) if fingerprint else None

    def _why_stale(self, snapshot: Snapshot) -> str | None:
        return why_stale(self.step, snapshot, self.upstream, self.decisions)

    def _require_current_code(self) -> None:
        """Refuse to store under the digest of edited code what the code before the edit would give."""
        if edited := self.step.used_code.edited_since_import(self.step.study.registry.loaded_files):
            raise PluginError(
                f"{edited[0].name} was edited after it was imported. Load the study again if it belongs to a plugin "
                "file, or else restart Python."
            )

    def _sealed(self, progress: Callable[[float], None], carried_over: Snapshot | None) -> Snapshot:
        step, store = self.step, self.step.study.store
        for snapshot in self.upstream.values():
            snapshot.verify()
        if workers := active_workers():
            workers.begin()
        inputs = step.seen_inputs(self.upstream)
        disclosure = self.disclosure or Disclosure(step.study.smallest_count, frozenset())
        with store.drafting(self.fingerprint) as folder:
            context = StepContext(self.fingerprint, folder, self.upstream, progress, disclosure, carried_over)
            summary = _made_by_one_task(step, context) if step.is_one_task else step.make(context)
            if step.has_changed_inputs(self.upstream):
                raise StoreError("Its files changed while they were being read. Run again.")
            manifest = Manifest(
                key=step.key,
                fingerprint=self.fingerprint,
                version=version("cohortex"),
                code=step.used_code.digest,
                code_parts=step.used_code.parts,
                libraries=library_versions(),
                settings=step.settings(),
                inputs=recorded_inputs(inputs, summary.details.get("files_read", [])),
                upstream=fingerprints(self.upstream),
                upstream_contents=content_digests(self.upstream),
                first_sources=step.sources(self.upstream),
                decisions=self.decisions,
                summary=summary.model_dump(mode="json"),
            )
            return store.seal(folder, _with_origin(manifest, carried_over.manifest) if carried_over else manifest)


def _made_by_one_task(step: Step, context: StepContext) -> Summary:
    sent = replace(context, progress=report_progress)
    (summary,) = run_writing_tasks(partial(_make_in, step), [sent], context.folder, context.progress)
    return summary


def _make_in(step: Step, context: StepContext, folder: Path) -> Summary:
    return step.make(replace(context, folder=folder))


def _with_origin(manifest: Manifest, earlier: Manifest) -> Manifest:
    origin = {name: getattr(earlier, name) for name in _OF_THE_MAKING}
    return manifest.model_copy(update=origin | {"first_upstream": earlier.first_upstream or earlier.upstream})
