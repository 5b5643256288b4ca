"""A study of simulated people, for trying cohortex with no download."""

from importlib.resources import files
from pathlib import Path

from cohortex.errors import StudyError
from cohortex.plugins import Registry
from cohortex.study import STUDY_FILE

_FIRST_LINE = "# The cohortex demo study. Everyone in it is simulated."
_COHORTS = ("adni", "nacc", "ukb", "aibl", "mcsa")


def write_demo(folder: Path) -> None:
    """Write the study into a new or empty folder. A demo that is there already stays as it is, edits and all."""
    study_file = folder / STUDY_FILE
    if study_file.exists() and study_file.read_bytes().startswith(_FIRST_LINE.encode()):
        return
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise StudyError(f"{folder} is not empty and is not a demo study. Give `cohortex demo` a new folder.")
    adapters, entries = Registry().adapters, []
    for seed, cohort in enumerate(_COHORTS):
        adapter = adapters[cohort]
        adapter.write_simulated(folder / "raw" / cohort, adapter.demo_size, seed)
        entries.append(adapter.simulated_entry(cohort, f"raw/{cohort}"))
    models = files(__package__).joinpath("demo.toml").read_text(encoding="utf-8")
    study_file.write_text("\n".join([_FIRST_LINE + "\n", *entries, models]), encoding="utf-8")
