"""The study file, `cohortex.toml`."""

from cohortex.study.entries import ModelEntry
from cohortex.study.loader import STUDY_FILE, StudyFile, read_study

__all__ = ["STUDY_FILE", "ModelEntry", "StudyFile", "read_study"]
