"""A study of simulated people, for trying cohortex with no download."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import polars as pl

from cohortex.errors import StudyError
from cohortex.plugins import Registry
from cohortex.study import STUDY_FILE

_FIRST_LINE = "# The cohortex demo study. Everyone in it is simulated."
_ADAPTERS = {name: name for name in ("adni", "nacc", "ukb", "aibl", "mcsa", "checkup")} | {"clinic": "freesurfer"}


def write_demo(folder: Path) -> bool:
    """Write the study into a new or empty folder, and return True. A demo that is there already stays as it is."""
    study_file = folder / STUDY_FILE
    if study_file.exists() and study_file.read_bytes().startswith(_FIRST_LINE.encode()):
        return False
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise StudyError(f"{folder} is not empty and is not a demo study. Give `cohortex demo` a new folder.")
    adapters, entries = Registry().adapters, []
    for seed, (cohort, name) in enumerate(_ADAPTERS.items()):
        adapters[name].write_simulated(folder / "raw" / cohort, adapters[name].demo_size, seed)
        entries.append(adapters[name].simulated_entry(cohort, f"raw/{cohort}"))
    models = files(__package__).joinpath("demo.toml").read_text(encoding="utf-8")
    study_file.write_text("\n".join([_FIRST_LINE + "\n", *entries, models]), encoding="utf-8")
    return True


@contextmanager
def earlier_freeze(folder: Path) -> Iterator[None]:
    """Put back the clinic's table as it was before its last 40 people were entered and some dementia was diagnosed."""
    path = folder / "raw" / "clinic" / "people.csv"
    latest = path.read_bytes()
    not_yet = (pl.col("diagnosis") == "dementia") & (pl.col("mmse") >= 26)
    pl.read_csv(latest).head(-40).with_columns(
        diagnosis=pl.when(not_yet).then(pl.lit("mci")).otherwise("diagnosis")
    ).write_csv(path)
    try:
        yield
    finally:
        path.write_bytes(latest)
