"""Samples, splits, roles and refusals."""

import sys

import numpy as np
import polars as pl
import pytest

import cohortex
from cohortex.scoring import apply
from cohortex.scoring.splits import share_of, stratified_folds
from studies import QUICK_MODEL, TO_SCORES, invented_scans, table_cohort


class Memoriser(cohortex.Scorer):
    """Scores 1 for exactly the head sizes that it was shown, in training or tuning."""

    name = "memoriser"
    requires = ("etiv",)
    tuning_share = 0.1
    short: bool = False

    def fit(self, training):
        assert training.rows.columns == ["etiv"]
        self._seen = training.rows["etiv"].to_numpy()

    def predict(self, rows):
        return rows["etiv"].is_in(self._seen.tolist()).cast(float).head(1 if self.short else rows.height)

    def save(self, folder):
        cohortex.save_arrays(folder, {"seen": self._seen})

    def load(self, folder):
        self._seen = cohortex.load_arrays(folder)[0]["seen"]


@cohortex.hookimpl
def register_scorers(register):
    register(Memoriser)


MEMORISER = '[models.m]\nscorer = "memoriser"\ntrain = "clinic"\ntarget = "diagnosis = \'dementia\'"\n'


@pytest.fixture
def study(study):
    study.registry.add("test", lambda: sys.modules[__name__])
    study.write("clinic.csv", invented_scans(most_visits=3))
    return study


def test_no_visit_of_a_person_is_scored_by_a_model_that_saw_them(study):
    study.configure(table_cohort("clinic"), MEMORISER)
    study.evaluate()
    assert study.sql("SELECT DISTINCT role, score FROM scores") == [("held_out", 0)]
    assert study.sql("SELECT role, count(*), max(visit_id) FROM training GROUP BY ALL ORDER BY ALL") == [
        ("train", 108, "1"),
        ("tuning", 12, "1"),
    ]
    assert study.sql(
        "SELECT DISTINCT n FROM metrics WHERE metric = 'auc' AND horizon IS NULL AND subgroup = 'all'"
    ) == [(120,)]


def test_without_folds_those_trained_on_give_no_figure(study):
    study.configure(table_cohort("clinic"), MEMORISER, "folds = 0")
    study.evaluate()
    assert study.sql("SELECT DISTINCT role, score FROM scores ORDER BY ALL") == [("train", 1), ("tuning", 1)]
    assert study.sql("SELECT count(value) FROM metrics") == [(0,)]


def test_training_people_who_turn_up_in_another_cohort_give_no_figure(study):
    same_ids = invented_scans(40, seed=1)
    renamed_twins = invented_scans(most_visits=3, prefix="OTHER").filter(pl.col("visit_id") == 1)
    study.write("other.csv", pl.concat([same_ids, renamed_twins]))
    study.configure(table_cohort("clinic"), table_cohort("other"), QUICK_MODEL, 'score = "other"')
    study.evaluate()
    ((trained,),) = study.sql("SELECT count(*) FROM training")
    assert study.sql(
        "SELECT count(*), min(participant_id LIKE 'OTHER%') FROM scores WHERE role IN ('train', 'tuning')"
    ) == [(trained, True)]
    assert study.sql("SELECT max(n) <= 40 FROM metrics WHERE cohort = 'other' AND evaluation = 'primary'") == [(True,)]


def test_a_scorer_that_returns_the_wrong_shape_is_named(study):
    study.configure(table_cohort("clinic"), MEMORISER, "short = true")
    study.run()
    assert "The scorer memoriser must return" in study.failures["scores/m/clinic"]


def test_row_order_batches_and_company_change_no_score(study, monkeypatch):
    others = invented_scans(50, seed=2)
    scores = []
    for clinic, other, batch in (
        (invented_scans(), others, 10_000),
        (invented_scans().reverse(), others.head(9).reverse(), 7),
    ):
        monkeypatch.setattr(apply, "BATCH_ROWS", batch)
        # The second time, the clinic is too large to be held between its fingerprint and its scores.
        monkeypatch.setattr(apply, "_MOST_BYTES_HELD", 2000 * batch)
        study.write("clinic.csv", clinic)
        study.write("other.csv", other)
        study.configure(table_cohort("clinic"), table_cohort("other"), QUICK_MODEL, 'score = "other"')
        study.score()
        scores.append(np.array(study.sql("SELECT score, sd FROM scores ORDER BY cohort, participant_id LIMIT 129")))
    assert scores[1] == pytest.approx(scores[0], abs=1e-6)


def test_whoever_cannot_be_scored_keeps_a_row_with_the_reason(study):
    features = list(cohortex.BRAIN_FEATURES)
    changes = [
        {"age": 30},
        dict.fromkeys(features[:7]),
        dict.fromkeys(features[:8], 0),
        {"sex": None, "etiv": None},
        dict.fromkeys([*features, "etiv"]),
        {"qc": "fail"},
        {"atlas": "dkt"},
        {"pipeline": "ANTs"},
    ]
    rows = [
        row | {"age": 70} | change for row, change in zip(invented_scans(8, seed=3).to_dicts(), changes, strict=True)
    ]
    study.write("other.csv", pl.DataFrame(rows))
    study.configure(table_cohort("clinic"), table_cohort("other"), QUICK_MODEL, 'score = "other"')
    study.score()
    assert study.sql(
        "SELECT score IS NOT NULL, flags, reason FROM scores WHERE cohort = 'other' ORDER BY participant_id"
    ) == [
        (True, ["age_outside_training_range"], None),
        (True, ["features_imputed"], None),
        (False, [], "missing more than 7 of the model's 155 features"),
        (False, [], "missing sex, etiv"),
        (False, [], "no MRI scan at this visit"),
        (False, [], "the scan failed quality control"),
        (False, [], "its atlas is dkt, and the model's is desikan"),
        (False, [], "its pipeline is ANTs, and the model's is not stated"),
    ]


def test_a_model_of_dkt_regions_does_not_score_desikan_ones_of_the_same_name(study):
    study.write("clinic.csv", invented_scans().drop(pl.selectors.matches("bankssts|pole")))
    study.write("other.csv", invented_scans(10, seed=1))
    study.configure(table_cohort("clinic"), table_cohort("other"), QUICK_MODEL, 'score = "other"')
    study.score()
    assert study.sql("SELECT DISTINCT reason FROM scores WHERE cohort = 'other'") == [
        ("its atlas is desikan, and the model's is dkt",)
    ]


def test_a_model_of_simulated_people_refuses_a_real_cohort(study):
    study.write("other.csv", invented_scans(10, seed=1))
    study.configure(table_cohort("clinic"), "simulated = true", table_cohort("other"), QUICK_MODEL, 'score = "other"')
    assert "trained on simulated people" in study.run_steps(*TO_SCORES)["scores/ad/other"]
    assert study.sql("SELECT DISTINCT cohort FROM scores") == [("clinic",)]


def test_training_takes_first_scans_of_alzheimers_dementia_and_the_unimpaired(study):
    study.configure(table_cohort("clinic"), QUICK_MODEL, 'score_sample = { where = "age > 70", visit = "last" }')
    study.score()
    visits = invented_scans(most_visits=3)
    wanted = (pl.col("diagnosis") == "unimpaired") | ((pl.col("diagnosis") == "dementia") & (pl.col("cause") == "ad"))
    expected = visits.filter(pl.col("visit_id") == 1, wanted).select("participant_id", pl.lit("1"))
    assert study.sql("SELECT participant_id, visit_id FROM training ORDER BY ALL") == expected.rows()
    last = visits.filter(pl.col("age") > 70).group_by("participant_id").agg(pl.col("visit_id").max().cast(str))
    assert set(study.sql("SELECT participant_id, visit_id FROM scores WHERE score IS NOT NULL")) == set(last.rows())


def test_the_tuning_split_is_better_balanced_than_a_random_one():
    people = invented_scans(736).with_columns(target=pl.col("diagnosis") == "dementia")
    values = people.select("target", pl.col("sex") == "male", "age", "etiv").to_numpy().astype(float)
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    splits = [stratified_folds(people, ["target", "sex", "age", "etiv"], 10, seed) == 0 for seed in range(30)]
    assert {split.sum() for split in splits} <= {73, 74}
    imbalance = np.sqrt(np.mean([values[split].mean(axis=0) ** 2 for split in splits], axis=0))
    at_random = np.sqrt(0.9 / 74)
    assert (imbalance < 0.6 * at_random).all()


@pytest.mark.parametrize("share", [0.03, 0.1, 0.3, 0.37, 0.4])
def test_a_share_is_the_one_asked_for_in_each_class(share):
    people = pl.DataFrame({"target": [True] * 400 + [False] * 600, "age": range(1000)})
    taken = share_of(people, ["target", "age"], share, 0)
    assert [taken[:400].mean(), taken[400:].mean()] == pytest.approx([share, share], abs=0.012)


@pytest.mark.parametrize(
    ("people", "setting", "roles"),
    [
        ("later", "", {"train", "tuning"}),
        ("later", "overlaps.other = false", {"external"}),
        ("half", "", {"train", "tuning"}),
        ("strangers", "", {"external"}),
        ("strangers", "overlaps.other = true", {"train", "tuning"}),
        ("renamed", "overlaps.other = true", {"unknown"}),
    ],
)
def test_shared_ids_are_the_same_people_where_their_data_agree_or_the_study_says_so(study, people, setting, roles):
    first = invented_scans(most_visits=3).filter(pl.col("visit_id") == 1)
    later = first.with_columns(pl.col("age") + 2, pl.col("etiv") * 1.003)
    cohorts = {
        "later": later,
        "strangers": invented_scans(seed=1),
        "renamed": later.with_columns(pl.col("participant_id") + "x"),
    }
    cohorts["half"] = pl.concat([later.head(70), cohorts["strangers"].tail(50)])
    study.write("other.csv", cohorts[people])
    study.configure(table_cohort("clinic"), table_cohort("other"), MEMORISER, 'score = "other"', setting)
    study.score()
    assert {role for (role,) in study.sql("SELECT role FROM scores WHERE cohort = 'other'")} == roles


def test_a_renamed_copy_that_lacks_a_feature_is_still_recognised(study):
    study.write("other.csv", invented_scans(most_visits=3, prefix="OTHER").drop("thickness_insula_lh"))
    study.configure(table_cohort("clinic"), table_cohort("other"), QUICK_MODEL, 'score = "other"')
    study.score()
    assert study.sql(
        "SELECT count(DISTINCT participant_id) FROM scores WHERE role IN ('train', 'tuning')"
    ) == study.sql("SELECT count(*) FROM training")


def test_another_models_scores_of_its_own_training_people_reach_no_figure(study):
    second = MEMORISER.replace("models.m", "models.second")
    study.configure(
        table_cohort("clinic"),
        MEMORISER,
        "folds = 0",
        second,
        '[evaluations.primary]\nmodel = "second"\nsample = "m >= 0"',
    )
    study.run()
    assert study.failures == {}
    assert study.sql("SELECT count(value) FROM metrics") == [(0,)]
    assert "Left out: m may have seen them in training" in (study.folder / "reports/second/report.html").read_text()
