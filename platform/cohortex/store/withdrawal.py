"""Remove people from every snapshot, the one exception to snapshots being immutable."""

import shutil
from collections.abc import Collection
from pathlib import Path

import polars as pl

from cohortex.errors import StoreError
from cohortex.store.documents import MANIFEST, write_document
from cohortex.store.files import file_digest, flush
from cohortex.store.snapshots import Snapshot, Store, scan_table


def cohort_of(snapshot: Snapshot) -> str | None:
    """Return the cohort whose people a snapshot can hold."""
    manifest = snapshot.manifest
    return manifest.settings.get("train") if manifest.key.startswith("models/") else manifest.key.split("/")[-1]


def held_people(snapshot: Snapshot, ids: list[str]) -> dict[str, pl.Series]:
    """Return those of the ids that each of a snapshot's tables of people has, even if the snapshot is damaged."""
    found = {path.stem: _ids_in(path, ids) for path in _tables_on_disk(snapshot)}
    return {name: held for name, held in found.items() if held is not None and len(held)}


def remove_people(store: Store, cohorts: Collection[str], ids: list[str]) -> list[Snapshot]:
    """Rewrite the snapshots that hold any of these people of these cohorts, and return them."""
    amended = []
    for snapshot in (each for each in store.all_snapshots() if cohort_of(each) in cohorts):
        _delete_unreadable_tables(snapshot)
        if held := held_people(snapshot, ids):
            amended.append(_amend(store, snapshot, held))

    if amended:
        shutil.rmtree(store.cache, ignore_errors=True)
    for log in (store.folder / "logs").glob("*"):
        if pl.Series([log.read_text(encoding="utf-8")]).str.contains_any(ids).item():
            log.unlink()
    return amended


def _amend(store: Store, snapshot: Snapshot, held: dict[str, pl.Series]) -> Snapshot:
    """Replace some tables with copies that lack the people held. If it is killed, the next run finishes the job."""
    manifest, folder = snapshot.manifest, snapshot.folder
    people = {person for found in held.values() for person in found}
    is_withdrawn = pl.col("participant_id").is_in(list(people)).fill_null(False)
    names = [f"{table}.parquet" for table in held]
    # A damaged file keeps the checksum that it fails, or its copy would pass for intact.
    intact = [name for name in names if name in manifest.checksums and name not in snapshot.damaged_files]

    with store.drafting(manifest.fingerprint) as draft:
        for name in names:
            scan_table(folder / name).filter(~is_withdrawn).sink_parquet(draft / name)
            flush(draft / name)
        amended = manifest.model_copy(
            update={
                "people_withdrawn": manifest.people_withdrawn + len(people),
                "checksums": manifest.checksums | {name: file_digest(draft / name) for name in intact},
                "outgoing_checksums": {},
            }
        )
        outgoing = {name: file_digest(folder / name) for name in intact}
        store.update(published_digest="")
        write_document(amended.model_copy(update={"outgoing_checksums": outgoing}), folder / MANIFEST)
        for name in names:
            (draft / name).replace(folder / name)
    write_document(amended, folder / MANIFEST)
    return Snapshot(folder, amended)


def _delete_unreadable_tables(snapshot: Snapshot) -> None:
    """Delete tables that are too damaged to be searched, since they may still hold someone who withdrew."""
    for path in _tables_on_disk(snapshot):
        if _ids_in(path, []) is not None:
            continue
        if path.name not in snapshot.damaged_files:
            raise StoreError(f"{path} cannot be searched for people who withdrew. Restore it, or delete its folder.")
        path.unlink()


def _tables_on_disk(snapshot: Snapshot) -> list[Path]:
    """List its Parquet files, and also any stray copy of one, such as a file-syncing program leaves."""
    return sorted(path for path in snapshot.folder.iterdir() if path.suffix == ".parquet" and path.name[0] != ".")


def _ids_in(path: Path, ids: list[str]) -> pl.Series | None:
    """Return those of the ids that a table has, or None if it cannot be read."""
    try:
        rows = scan_table(path)
        if "participant_id" not in rows.collect_schema():
            return pl.Series(dtype=pl.String)
        found = rows.select("participant_id").collect().to_series()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return found.filter(found.is_in(ids))
