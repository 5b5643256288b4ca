"""Prognosis from a study file: PAQUID's visits, and contrasts between two scores."""

import json

import polars as pl
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from shared import shared

SCORERS = """
import cohortex

class Memory(cohortex.Scorer):
    name = "memory"
    requires = ("mmse",)
    output = cohortex.Output.points(worse="lower")
    threshold: float = 24
    def predict(self, rows): return rows["mmse"]

class Risk(cohortex.Scorer):
    name = "risk"
    output = cohortex.Output.risk(years=5)
    column: str
    def required(self): return (self.column,)
    def predict(self, rows): return rows[self.column]

@cohortex.hookimpl
def register_scorers(register):
    register(Memory)
    register(Risk)
"""


def run(study, path, *parts):
    study.write("scorers.py", SCORERS)
    cohort = f'[cohorts.c]\nadapter = "table"\npath = "{path.as_posix()}"\n[cohorts.c.columns]'
    study.configure('plugins = ["scorers.py"]', '[evaluations.primary]\nanalyses = ["prognosis"]', cohort, *parts)
    study.run()
    assert not study.failures


def test_paquids_visits_are_followed_from_the_first_with_a_score(study):
    path = shared("data/paquid/paquid_visits.csv")
    columns = """participant_id = "ID"
    years_to_event = { expr = "agedem - MIN(age) OVER (PARTITION BY ID)" }
    event = "dem"
    follow_up_years = { expr = "age - MIN(age) OVER (PARTITION BY ID)" }
    [models.memory]
    scorer = "memory"
    score = ["c"]
    [evaluations.last]
    sample = { visit = "last" }
    analyses = ["prognosis"]"""
    run(study, path, columns)

    first = pl.read_csv(path).drop_nulls("MMSE").sort("age").unique("ID", keep="first")
    people = first.with_columns(years=pl.col("agedem") - pl.col("age")).filter(pl.col("years") >= 0)
    survival = SurvfuncRight(people["years"].to_numpy(), people["dem"].to_numpy())
    risk = 1 - survival.surv_prob[survival.surv_times <= 10][-1]
    query = "SELECT value FROM metrics WHERE metric = 'cumulative_incidence' AND horizon = 10 AND subgroup = 'all'"
    assert study.sql(query) == [(pytest.approx(risk, abs=1e-6),)]
    assert study.sql("SELECT n FROM counts WHERE name = 'onsets'") == [(people["dem"].sum(),)]
    ((value, reason),) = study.sql("SELECT value, reason FROM metrics WHERE evaluation = 'last'")
    assert value is None
    assert "which visit is the last depends on what happened afterwards" in reason


def test_two_risks_are_contrasted_as_in_r(study):
    models = [
        f'[variables.{name}]\nmeaning = "A risk"\n[models.{name[-1]}]\nscorer = "risk"\ncolumn = "{name}"\nscore = ["c"]'
        for name in ("marker_b", "marker_a")
    ]
    run(study, shared("oracles/outcomes/survival.csv"), 'years_to_event = "years"\nevent = "status"', *models)
    expected = json.loads(shared("oracles/outcomes/expected.json").read_text())["survival"]
    for name in ("auc", "brier"):
        contrast = expected[name]["5"]["second_minus_first"]
        found = study.sql(f"SELECT horizon, value, p FROM comparisons WHERE metric = '{name}_difference'")
        assert found == [(5, pytest.approx(contrast["value"], abs=1e-6), pytest.approx(contrast["p"], rel=0.01))]
    assert "5-year Brier score" in (study.folder / "reports/scores.html").read_text()
    assert "5-year AUC 0.74" in (study.folder / "reports/index.html").read_text()
