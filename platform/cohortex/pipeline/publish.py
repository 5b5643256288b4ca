"""Bring what people look at, `store.duckdb` and `reports/`, up to date."""

from collections.abc import Callable

from cohortex.errors import StoreError
from cohortex.pipeline.code import code_of
from cohortex.pipeline.contents import Contents
from cohortex.pipeline.reasons import content_digests
from cohortex.store.files import digest
from cohortex.store.snapshots import REPAIR
from cohortex.study import StudyFile


def _is_published(study: StudyFile) -> bool:
    """Tell whether the database and the reports were last built to the end, and are all still there."""
    current = study.store.current()
    files = [study.store.database, *(study.reports / name for name in current.report_files)]
    return bool(current.published_digest) and all(path.exists() for path in files)


def publish(study: StudyFile, contents: Contents, run_id: str, tell: Callable[[str], None]) -> None:
    """Rebuild the database and the reports, unless they are already right."""
    variables = repr(list(study.dictionary.values()))
    code = code_of([publish], is_for_pages=True, memory=study.scratch / "digests" / "publish.json").digest
    state = digest([contents.status.rows(), content_digests(contents.shown), variables, code])
    if state == study.store.current().published_digest and _is_published(study):
        return
    if contents.lost:
        raise StoreError(f"The snapshot of {contents.lost[0]} is gone, so the database was left as it was. {REPAIR}")
    for snapshot in contents.shown.values():
        snapshot.verify()
    # DuckDB is imported only by a run that has something to publish.
    from cohortex.pipeline.rebuilding import rebuild

    rebuild(study, contents, state, run_id, tell)
    for reason in dict.fromkeys(contents.removed.values()):
        keys = [key for key, why in contents.removed.items() if why == reason]
        tell(f"Taken out of the tables and the reports, each because {reason}: {', '.join(keys)}.")
