"""A study that runs in moments: a model that learns one number from `clinic`, and scores `clinic` and `other`."""

import polars as pl
from click.testing import CliRunner

from cohortex.cli import main
from studies import table_cohort

SCORER = """
import os

import cohortex

class Centred(cohortex.Scorer):
    name = "centred"
    requires = ("mmse",)
    target: str | None = "diagnosis = 'dementia'"
    folds: int = 0
    held_out_share: float = 0.5
    _centre: float = 0.0

    def fit(self, training): self._centre = training.rows["mmse"].mean() + float(os.environ.get("JITTER", 0))
    def save(self, folder): (folder / "centre").write_text(str(self._centre))
    def load(self, folder): self._centre = float((folder / "centre").read_text())
    def predict(self, rows): return 0.5 + (self._centre - rows["mmse"]) / 64

@cohortex.hookimpl
def register_scorers(register):
    register(Centred)
"""
PLUGIN = 'plugins = "centred.py"\n'
CLINIC, OTHER = table_cohort("clinic"), table_cohort("other")
MODEL = '[evaluations.primary]\nanalyses = ["discrimination"]\n[models.m]\nscorer = "centred"\ntrain = "clinic"\n'
BOTH = MODEL + 'score = "other"\n'
RESULTS = ("participants", "visits", "training", "scores", "metrics")


def people(count, prefix):
    return pl.DataFrame(
        {
            "participant_id": f"{prefix}{number:03}",
            "age": 60 + number % 20,
            "diagnosis": "dementia" if number % 2 else "unimpaired",
            "mmse": 28 - 6 * (number % 2) - number % 7,
        }
        for number in range(count)
    )


def command(study, *arguments):
    return CliRunner().invoke(main, [*arguments, "--study", str(study.folder)], catch_exceptions=False)


def results(study):
    """Return every row of the tables of results, and the names of the reports' files."""
    pages = {path.relative_to(study.folder) for path in (study.folder / "reports").rglob("*")}
    return {name: study.sql(f"FROM {name} ORDER BY ALL") for name in RESULTS} | {"reports": pages}


def states(study):
    """Return the state of each result that is not current, and has not been removed."""
    return dict(study.sql("SELECT asset, state FROM status WHERE state NOT IN ('current', 'removed')"))


def folders(study, key):
    return sorted((study.folder / "store/snapshots" / key).glob("*"))
