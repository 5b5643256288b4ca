"""Keep a page that shows stale results, once a new page has had to leave them out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cohortex.pipeline.step import PageStep, Step
from cohortex.store.snapshots import Snapshot, Store


@dataclass(frozen=True)
class EarlierPage:
    snapshot: Snapshot
    left_out: list[str]
    """The stale results that it shows, and that the new page does not."""


def earlier_pages(
    store: Store, steps: Mapping[str, Step], shown: Mapping[str, Snapshot], stale: Collection[str]
) -> dict[str, EarlierPage]:
    """Return, for each page that leaves out stale results, the published page that shows most of them."""
    current, kept = store.current(), {}
    for key, step in steps.items():
        if not isinstance(step, PageStep) or key not in shown:
            continue
        absent = [each for each in step.shown_upstream if each in stale and each not in shown[key].manifest.upstream]
        fingerprints = [(current.published or {}).get(key), current.earlier_pages.get(key)] if absent else []
        snapshots = [store.find(key, fingerprint) for fingerprint in fingerprints if fingerprint]
        candidates = [
            EarlierPage(snapshot, [each for each in absent if each in snapshot.manifest.upstream])
            for snapshot in snapshots
            if snapshot and not snapshot.damaged_files
        ]
        best = max(candidates, key=lambda page: len(page.left_out), default=None)
        if best and best.left_out:
            kept[key] = best
    return kept
