"""Read the scans in a folder, from its subjects or else from its tables."""

import contextlib
from pathlib import Path

from cohortex.errors import SourceError
from cohortex.freesurfer.folders import survey
from cohortex.freesurfer.stats_tables import open_stats_table, read_stats_tables
from cohortex.freesurfer.streams import Stream, in_one_stream
from cohortex.freesurfer.subjects import read_subjects
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records


def freesurfer_files(folder: Path) -> list[Path]:
    """Return every file that `read_freesurfer` could read at any depth, for an adapter's `files`."""
    contents = survey(folder, nested=True)
    return [*(file for subject in contents.subjects for file in subject.files), *contents.tables]


def freesurfer_subjects(folder: Path) -> list[str]:
    """Return the name and pipeline of each subject folder, even one with no results, for an adapter's `listing`."""
    return [f"{subject.name} {subject.pipeline}" for subject in survey(folder, nested=True).subjects]


def read_freesurfer(
    folder: Path, reader: Reader, *, nested: bool = False, stream: Stream = "cross-sectional"
) -> list[Records]:
    """Return the scans of a SUBJECTS_DIR or a folder of stats tables, with each scan's name as its `participant_id`."""
    contents = survey(folder, nested=nested)
    subjects = [read_subjects(contents.subjects, reader)] if contents.subjects else []
    if not any(subject.has_stats for subject in contents.subjects):
        return in_one_stream([*subjects, *read_stats_tables(contents.tables, folder, reader)], stream, reader)
    if any(_is_stats_table(path, reader) for path in contents.tables):
        reader.note(
            f"{reader.name(folder)} holds both subject folders and tables of measures, and only the subject folders "
            "were read. To read the tables, give them a folder of their own and name it as `path`."
        )
    return in_one_stream(subjects, stream, reader)


def _is_stats_table(path: Path, reader: Reader) -> bool:
    # A damaged file that would not be read anyway is no reason to stop.
    with contextlib.suppress(SourceError):
        return open_stats_table(path, reader) is not None
    return False
