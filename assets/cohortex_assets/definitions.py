"""What `dagster dev` and `cohortex ui` load: the study in COHORTEX_STUDY, else the one here, else the demo."""

import os
from pathlib import Path

import dagster as dg

from cohortex.study import STUDY_FILE, StudyFile
from cohortex_assets.demo import write_demo
from cohortex_assets.standalone import standalone_definitions

STUDY_VARIABLE = "COHORTEX_STUDY"


@dg.definitions
def defs() -> dg.Definitions:
    if STUDY_VARIABLE in os.environ or Path(STUDY_FILE).exists():
        return standalone_definitions(StudyFile.load(os.environ.get(STUDY_VARIABLE, ".")))
    write_demo(Path("demo"))
    return standalone_definitions(StudyFile.load("demo"))
