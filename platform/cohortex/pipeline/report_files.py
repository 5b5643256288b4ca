"""Fill `reports/` from the snapshots, marking whatever is stale."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from cohortex.pipeline.auditing import disclosure_of
from cohortex.pipeline.contents import Contents
from cohortex.pipeline.earlier_pages import EarlierPage
from cohortex.pipeline.step import SITE
from cohortex.reports.stale_page import marked_incomplete, marked_stale
from cohortex.store.files import replacing
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile


def write_reports(study: StudyFile, contents: Contents, written_before: Collection[str]) -> list[str]:
    """Write the reports' files and return their names. Of the other files there, remove only `written_before`."""
    from cohortex.reports.index_page import index_page

    files: dict[str, bytes] = {}
    for key, snapshot in contents.shown.items():
        site = _site(snapshot, contents.stale.get(key))
        files |= _with_earlier_page(site, contents.earlier_pages[key]) if key in contents.earlier_pages else site
    current = {key: snapshot for key, snapshot in contents.shown.items() if key not in contents.stale}
    disclosure = disclosure_of(study, current, current)
    files["index.html"] = index_page(study, contents.shown, contents.stale, contents.status, disclosure).encode()

    for name, content in files.items():
        path = study.reports / name
        if not path.is_file() or path.read_bytes() != content:
            with replacing(path) as draft:
                draft.write_bytes(content)
    for name in set(written_before) - files.keys():
        _remove(study.reports, name)
    return list(files)


def _site(snapshot: Snapshot, why_stale: str | None) -> dict[str, bytes]:
    """Return a snapshot's files for `reports/`, by their names there."""
    site = {}
    for name, path in snapshot.files().items():
        if name.startswith(f"{SITE}/"):
            content = path.read_bytes()
            site[name.removeprefix(f"{SITE}/")] = (
                marked_stale(content, path.suffix, why_stale) if why_stale else content
            )
    return site


def _with_earlier_page(site: dict[str, bytes], earlier: EarlierPage) -> dict[str, bytes]:
    """Add the files that only an earlier page has. The page itself stays as `NAME.stale.html`."""
    earlier_site = _site(earlier.snapshot, f"{earlier.left_out[0]} is not up to date")
    files = earlier_site | site
    for name in site.keys() & earlier_site.keys():
        if name.endswith(".html"):
            kept = PurePosixPath(name).with_suffix(".stale.html")
            files[str(kept)] = earlier_site[name]
            files[name] = marked_incomplete(site[name], earlier.left_out, kept.name)
    return files


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
