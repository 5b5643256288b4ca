"""Progression, trial sizes and scores side by side."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import CensoredData, ecdf, logrank, spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from cohortex import stats
from shared import shared
from studies import invented_scans, table_cohort

SCORERS = """
import cohortex

class Hippocampal(cohortex.Scorer):
    name = "hippocampal"
    requires = ("volume_hippocampus_lh", "volume_hippocampus_rh", "etiv")
    threshold: float = -4.5
    def predict(self, rows): return -1000 * (rows["volume_hippocampus_lh"] + rows["volume_hippocampus_rh"]) / rows["etiv"]

class Forgetful(cohortex.Scorer):
    name = "forgetful"
    requires = ("mmse",)
    def predict(self, rows): return (30 - rows["mmse"]) / 8

@cohortex.hookimpl
def register_scorers(register):
    register(Hippocampal)
    register(Forgetful)
"""


def trial(random, people, hazard, years=3):
    times = random.exponential(1 / hazard, people)
    return np.minimum(times, years), times <= years


def test_kaplan_meier_agrees_with_scipy():
    random = np.random.default_rng(0)
    times, events = random.exponential(3, 200).round(1) + 0.1, random.random(200) < 0.6
    curve = ecdf(CensoredData.right_censored(times, ~events)).sf
    band = curve.confidence_interval(method="log-log")
    for moment, risk in zip((1, 4), stats.cumulative_risk(times, events, (1, 4)), strict=True):
        assert (risk.value, risk.lower, risk.upper) == pytest.approx(
            [1 - part.evaluate(moment) for part in (curve, band.high, band.low)]
        )
    assert stats.cumulative_risk(times, events, [99])[0].value is None


def test_cox_recovers_a_planted_ratio_under_confounding_and_declines_without_a_bound():
    random = np.random.default_rng(1)
    age = random.normal(70, 7, 3000)
    exposed = age + random.normal(0, 7, 3000) > 70
    times, events = trial(random, 3000, 0.2 * 2.0**exposed * np.exp(0.08 * (age - 70)))
    ratio = stats.hazard_ratio(times, events, exposed, {"age": age})
    assert ratio.lower < 2 < ratio.upper < stats.hazard_ratio(times, events, exposed).lower
    assert stats.hazard_ratio(times[:200], (events & exposed)[:200], exposed[:200]).value is None


def test_a_trial_of_the_planned_size_has_the_planned_power():
    random, hazard = np.random.default_rng(2), 0.12
    arm = stats.trial_size(1 - np.exp(-3 * hazard), 0.7) // 2

    def is_significant():
        arms = (trial(random, arm, rate) for rate in (hazard, 0.7 * hazard))
        return logrank(*(CensoredData.right_censored(times, ~events) for times, events in arms)).pvalue < 0.05

    power = np.mean([is_significant() for _ in range(1000)])
    print(f"{2 * arm} people: power {power}")
    assert power == pytest.approx(0.8, abs=0.035)


def test_oasis_2_says_how_few_events_it_rests_on(study):
    folder = shared("data/oasis2")
    study.write("scorers.py", SCORERS)
    study.configure(f"""
        plugins = "scorers.py"
        [cohorts.oasis]
        adapter = "table"
        path = '{folder}/oasis_longitudinal.csv'
        join = '{folder}/oasis_longitudinal_hippocampus.csv'
        [cohorts.oasis.columns]
        participant_id = {{ column = ["Subject ID", "ID"] }}
        visit_id = "Visit"
        sex = "M/F"
        follow_up_years = {{ column = "MR Delay", unit = "days" }}
        diagnosis = {{ column = "CDR", codes = {{ "0" = "unimpaired", "0.5" = "mci", "1" = "dementia", "2" = "dementia" }} }}
        etiv = {{ column = "eTIV", unit = "cm3" }}
        volume_hippocampus_lh = "LeftHippoVol"
        volume_hippocampus_rh = "RightHippoVol"
        [models.m]
        scorer = "hippocampal"
        score = "oasis"
        [evaluations.primary]
        analyses = "progression"
        trial.years = 4
    """)
    study.run()
    by_person = (
        pl.read_csv(folder / "oasis_longitudinal.csv", null_values=["", "NA"])
        .sort("Visit")
        .group_by("Subject ID")
        .agg(first=pl.first("CDR"), worst=pl.max("CDR"))
    )
    events = by_person.filter(first=0).filter(pl.col("worst") > 0).height
    page = (study.folder / "reports/m/report.html").read_text()
    ((ratio, lower, upper, people),) = study.sql(
        "SELECT mean, lower, upper, n FROM effects WHERE term = 'score_sd' AND outcome LIKE 'unimpaired%'"
    )
    print(f"OASIS-2: {events} events in {people} people, hazard ratio {ratio:.2f} ({lower:.2f} to {upper:.2f}) an SD")
    assert people == 85
    assert f"rests on only {events} events" in page


def test_dementia_records_give_the_risk_and_the_numbers_to_screen(study):
    random = np.random.default_rng(3)
    mmse = np.repeat([22, 29], [200, 600])
    days = (365.25 * random.exponential(np.where(mmse == 22, 4, 20))).astype(int) + 1
    start = np.datetime64("2015-01-01")
    people = pl.DataFrame(
        {
            "participant_id": np.arange(800),
            "mmse": mmse,
            "date": np.full(800, start),
            "dementia_date": start + days.clip(max=9999).astype("m8[D]"),
        }
    )
    study.write(
        "c.csv", people.with_columns(pl.when(pl.Series(days < 1800)).then("dementia_date").alias("dementia_date"))
    )
    study.write("scorers.py", SCORERS)
    study.configure('plugins = "scorers.py"', table_cohort("c"), '[models.m]\nscorer = "forgetful"\nscore = "c"')
    study.evaluate()
    trials = {row[0]: row[1:] for row in study.sql("SELECT threshold, risk, enrol, screen FROM trials")}
    risk, enrol, screen = trials[0.5]
    assert risk == pytest.approx(np.mean(days[:200] <= 730))
    assert (screen, trials[None][1]) == (4 * enrol, trials[None][2])
    assert enrol < trials[None][1] / 2


def test_two_scores_side_by_side(study):
    study.write("c.csv", invented_scans(150))
    study.write("scorers.py", SCORERS)
    models = "".join(
        f'[models.{name}]\nscorer = "{name}"\nscore = "c"\ntarget = "diagnosis = \'dementia\'"\n'
        for name in ("hippocampal", "forgetful")
    )
    study.configure(
        'plugins = "scorers.py"', table_cohort("c"), models, '[evaluations.primary]\nanalyses = "discrimination"'
    )
    study.run()
    first, second = (
        np.ravel(study.sql(f"SELECT score FROM scores WHERE model = '{name}'")) for name in ("hippocampal", "forgetful")
    )
    truth = invented_scans(150)["diagnosis"] == "dementia"
    found = dict(study.sql("SELECT metric, value FROM comparisons"))
    assert found["spearman"] == pytest.approx(spearmanr(first, second).statistic)
    ((p,),) = study.sql("SELECT p FROM comparisons WHERE metric = 'spearman'")
    assert p == pytest.approx(spearmanr(first, second).pvalue, rel=1e-6, abs=0)
    assert found["kappa"] == pytest.approx(cohen_kappa_score(first >= -4.5, second >= 0.5))
    assert found["auc_difference"] == pytest.approx(roc_auc_score(truth, first) - roc_auc_score(truth, second))
    assert "Paired comparisons" in (study.folder / "reports/scores.html").read_text()
