"""A study of simulated people, for trying cohortex with no download."""

from importlib.resources import files
from pathlib import Path

from cohortex.errors import StudyError
from cohortex.plugins import Registry
from cohortex.study import STUDY_FILE

_COHORTS = {"memory_clinic": ("table", 600), "scanner": ("freesurfer", 400)}


def write_demo(folder: Path) -> None:
    """Write the study into a new or empty folder. A demo that is there already stays as it is, edits and all."""
    study_text = files(__package__).joinpath("demo.toml").read_text(encoding="utf-8")
    study_file = folder / STUDY_FILE
    if study_file.exists() and study_file.read_bytes().startswith(study_text.partition("\n")[0].encode()):
        return
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise StudyError(f"{folder} is not empty and is not a demo study. Give `cohortex demo` a new folder.")
    adapters = Registry().adapters
    for seed, (cohort, (adapter, people)) in enumerate(_COHORTS.items()):
        adapters[adapter].write_simulated(folder / "raw" / cohort, people, seed)
    study_file.write_text(study_text, encoding="utf-8")
