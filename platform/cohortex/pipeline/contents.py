"""Decide which results the database and the reports show, and what the `status` table says of each.

A result stays, marked stale, until it is replaced or its entry leaves the study file. Only a withdrawal removes it
sooner.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from cohortex.pipeline.earlier_pages import EarlierPage, earlier_pages
from cohortex.pipeline.keys import names_in
from cohortex.pipeline.plan import check_freshness
from cohortex.pipeline.reasons import WITHDRAWN_FROM
from cohortex.pipeline.schemas import CHECKS, STATUS
from cohortex.pipeline.step import Step, summary_of
from cohortex.store.files import digest
from cohortex.store.snapshots import Snapshot, Store

_LEFT_THE_STUDY = "it is no longer in the study file"
_DAMAGED = "its snapshot is damaged"
_LOST = "its snapshot is gone"


@dataclass(frozen=True)
class Contents:
    shown: dict[str, Snapshot]
    """The results that go into the tables and the reports, stale ones included."""
    stale: dict[str, str]
    """Why each stale one among them is out of date."""
    removed: dict[str, str]
    """Why each result that was published before is not shown any more."""
    lost: list[str]
    """Results that the database must go on showing, but whose snapshots are gone. It cannot be rebuilt without them."""
    earlier_pages: dict[str, EarlierPage]
    """The pages that stay beside their replacements, which leave out stale results."""
    failures: dict[str, str]
    """The message of each step that failed when it was last executed."""
    status: pl.DataFrame
    is_complete: bool
    """Whether every step of the study is up to date."""

    @property
    def data_version(self) -> str:
        """Changes whenever a result that is shown does."""
        return digest({key: snapshot.data_version for key, snapshot in self.shown.items()})[:20]

    @property
    def checks(self) -> pl.DataFrame:
        """The `checks` table."""
        rows = [
            {"asset": key, **names_in(key), "name": name, **check.model_dump()}
            for key, snapshot in self.shown.items()
            for name, check in summary_of(snapshot).checks.items()
        ]
        return pl.DataFrame(rows, CHECKS)


def choose_contents(
    store: Store,
    steps: Mapping[str, Step],
    snapshots: Mapping[str, Snapshot],
    failures: Mapping[str, str],
    *,
    may_remove: bool,
) -> Contents:
    """Choose among each step's latest `snapshots`. Entries that left the study file go only if `may_remove` is set."""
    freshness = check_freshness(steps, snapshots)
    published = store.current().published or {}
    left = [key for key in snapshots if key not in steps]
    lingering = [] if may_remove else [key for key in left if key in published]
    reasons = freshness.reasons | dict.fromkeys(left, _LEFT_THE_STUDY)

    # The database may hold the only good copy of a damaged result, which it gives up only for a withdrawal.
    must_replace_database = rests_on_withdrawn_people(store, published)
    shown = {}
    for key in (key for key in (*steps, *lingering) if key in snapshots):
        snapshot = snapshots[key]
        if key in reasons and rests_on_withdrawn_people(store, {key: snapshot.manifest.fingerprint}):
            reasons[key] = WITHDRAWN_FROM
        elif (must_replace_database or key not in published) and snapshot.damaged_files:
            reasons[key] = _DAMAGED
        else:
            shown[key] = snapshot

    rows = []
    for key in (*steps, *left):
        row = {"asset": key, **names_in(key), "state": "stale", "reason": reasons.get(key)}
        if key in failures and key in steps:
            kept = " Its last good result is still in the tables." if key in shown else ""
            row |= {"state": "failed", "reason": failures[key] + kept}
        elif key not in reasons:
            row["state"] = "current"
        elif key not in snapshots:
            row["state"] = "missing"
        elif key in left and key not in shown:
            row["state"] = "removed"
        if key in shown:
            row |= {"summary": summary_of(shown[key]).headline, "snapshot": shown[key].manifest.fingerprint}
        rows.append(row)

    stale = {key: reasons[key] for key in shown if key in reasons}
    return Contents(
        shown=shown,
        stale=stale,
        removed={key: reasons[key] if key in snapshots else _LOST for key in published if key not in shown},
        lost=[] if must_replace_database else [key for key in published if key in steps and key not in snapshots],
        earlier_pages={
            key: page
            for key, page in earlier_pages(store, steps, shown, stale).items()
            if not rests_on_withdrawn_people(store, page.snapshot.manifest.upstream)
        },
        failures={key: message for key, message in failures.items() if key in steps},
        status=pl.DataFrame(rows, STATUS),
        is_complete=reasons.keys().isdisjoint(steps),
    )


def rests_on_withdrawn_people(store: Store, fingerprints: Mapping[str, str]) -> bool:
    """Tell whether people were removed from any of some snapshots, or from any that these were made from."""
    return any(each.manifest.people_withdrawn for each in store.lineage(fingerprints.items()))
