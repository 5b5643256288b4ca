"""A small study whose plugin notes which processes run it, and can be made to kill them or to hang."""

import re

from studies import table_cohort
from two_cohorts import people

PLUGIN = """
import os
import signal
import time
from pathlib import Path

import cohortex


def visit(method):
    folder = Path(__file__).parent
    with (folder / "processes").open("a") as noted:
        print(os.getpid(), file=noted)
    if (folder / f"{method}.slow").exists():
        (folder / "hanging").touch()
        time.sleep(600)
    try:
        (folder / f"{method}.fatal").unlink()
    except FileNotFoundError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


class Centred(cohortex.Scorer):
    name = "centred"
    requires = ("mmse",)
    target: str | None = "diagnosis = 'dementia'"
    folds: int = 2
    _centre: float = 0.0

    def fit(self, training): self._centre = training.rows["mmse"].mean()
    def load(self, folder): self._centre = float((folder / "centre").read_text())
    def predict(self, rows): return 0.5 + (self._centre - rows["mmse"]) / 64

    def save(self, folder):
        (folder / "half-written").touch()
        visit("fit")
        (folder / "half-written").rename(folder / "centre")
        (folder / "centre").write_text(str(self._centre))


class MeanAge(cohortex.Analysis):
    name = "mean_age"

    def run(self, people):
        visit("run")
        yield cohortex.Metric("mean_age", people["age"].mean())

    def section(self, results):
        visit("section")
        return super().section(results)


@cohortex.hookimpl
def register_scorers(register):
    register(Centred)


@cohortex.hookimpl
def register_analyses(register):
    register(MeanAge)
"""
SETTINGS = """
[evaluations.primary]
analyses = ["discrimination", "mean_age", "association"]
outcomes = ["moca", "trails_b_s"]
[models.m]
scorer = "centred"
train = "clinic"
score = "other"
"""


def mortal_study(study, compute="", dies_in=()):
    study.write("mortal.py", PLUGIN)
    for name, count in (("clinic", 60), ("other", 50)):
        rows = people(count, name.upper())
        study.write(
            f"{name}.csv", rows.with_columns(moca=rows["mmse"] - rows["age"] % 5, trails_b_s=60 + rows["age"] % 11)
        )
    for method in dies_in:
        study.write(f"{method}.fatal", "")
    study.configure('plugins = "mortal.py"', table_cohort("clinic"), table_cohort("other"), SETTINGS, compute)
    return study


def results_and_pages(study):
    """Return each result's fingerprint, the rows of its tables and its other files, less the times that pages give."""
    found = {}
    for key, snapshot in study.load().store.current_snapshots().items():
        found[key] = snapshot.manifest.fingerprint
        for name, path in snapshot.files().items():
            is_table = path.suffix == ".parquet"
            rows = snapshot.read(name.removesuffix(".parquet")).write_ndjson() if is_table else None
            found[key, name] = rows if is_table else re.sub(rb"\d\d:\d\d", b"", path.read_bytes())
    return found
