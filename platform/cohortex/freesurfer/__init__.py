"""The reader of FreeSurfer's and FastSurfer's output, for any adapter whose download holds some."""

from cohortex.freesurfer.names import ScanName, parse_names, sessions_by_base
from cohortex.freesurfer.reading import freesurfer_files, freesurfer_subjects, read_freesurfer
from cohortex.freesurfer.stats_tables import open_stats_table
from cohortex.freesurfer.streams import Stream

__all__ = [
    "ScanName",
    "Stream",
    "freesurfer_files",
    "freesurfer_subjects",
    "open_stats_table",
    "parse_names",
    "read_freesurfer",
    "sessions_by_base",
]
