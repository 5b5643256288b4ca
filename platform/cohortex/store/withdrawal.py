"""Remove people from every snapshot, the one exception to snapshots being immutable."""

import shutil
from collections.abc import Collection

import polars as pl

from cohortex.store.files import replace_text, replacing
from cohortex.store.snapshots import Snapshot, Store


def cohort_of(snapshot: Snapshot) -> str | None:
    manifest = snapshot.manifest
    return manifest.settings.get("train") if manifest.key.startswith("models/") else manifest.key.split("/")[-1]


def held_people(snapshot: Snapshot, ids: list[str]) -> dict[str, pl.Series]:
    """Return those of the ids that each of a snapshot's tables of people has."""
    tables = {name: snapshot.scan(name) for name in snapshot.table_files()}
    return {
        name: rows.select("participant_id").filter(pl.col("participant_id").is_in(ids)).collect().to_series()
        for name, rows in tables.items()
        if "participant_id" in rows.collect_schema()
    }


def remove_people(store: Store, cohorts: Collection[str], ids: list[str]) -> list[Snapshot]:
    """Rewrite the snapshots that hold any of these people of these cohorts, and return them."""
    is_withdrawn = pl.col("participant_id").is_in(ids).fill_null(False)
    amended = []
    for snapshot in (each for each in store.all_snapshots() if cohort_of(each) in cohorts):
        manifest, held = snapshot.manifest, held_people(snapshot, ids)
        if not (people := {person for found in held.values() for person in found}):
            continue
        # The marks go first. If the run dies here, the next one finishes the job and still rebuilds the database.
        store.update(published=None)
        marked = manifest.model_copy(update={"people_withdrawn": manifest.people_withdrawn + len(people)})
        replace_text(snapshot.folder / "manifest.json", marked.model_dump_json(indent=2))
        for name in (name for name, found in held.items() if len(found)):
            with replacing(snapshot.table_files()[name]) as draft:
                snapshot.scan(name).filter(~is_withdrawn).sink_parquet(draft)
        amended.append(Snapshot(snapshot.folder, marked))

    if amended:
        shutil.rmtree(store.cache, ignore_errors=True)
    for log in (store.folder / "logs").glob("*"):
        if pl.Series([log.read_text(encoding="utf-8")]).str.contains_any(ids).item():
            log.unlink()
    return amended
