"""Find the subjects and the tables under a folder."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from cohortex.errors import SourceError
from cohortex.freesurfer.subjects import Subject
from cohortex.harmonise.folders import walk_folders
from cohortex.tables.files import find_tables

_NOT_SCANS = re.compile(r"fsaverage|cvs_avg35|[lr]h\.EC_average|V1_average")
_OWN_FOLDERS = ("bem", "label", "mri", "scripts", "stats", "surf", "tmp", "touch", "trash")


@dataclass
class Contents:
    subjects: list[Subject] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    """Those that are no part of a subject."""


def survey(root: Path, *, nested: bool) -> Contents:
    """List what lies at any depth or, unless `nested`, the folder's own tables and the subjects directly inside it."""
    if not root.is_dir():
        return Contents(tables=find_tables([root]))
    contents = Contents()
    for folder, folders, files in walk_folders(root):
        is_root = folder == root
        subject = Subject(folder, root.name if is_root else folder.relative_to(root).as_posix())
        is_subject = subject.has_stats or (not is_root and subject.was_started)
        if is_subject:
            contents.subjects.append(subject)
        elif files and (nested or is_root):
            contents.tables += _tables(folder)

        skipped = _OWN_FOLDERS if is_subject else ()
        inside = [name for name in folders if name not in skipped and not _NOT_SCANS.match(name)]
        folders[:] = inside if nested or is_root else []
    return contents


def _tables(folder: Path) -> list[Path]:
    try:
        return find_tables([folder])
    except SourceError:
        return []
