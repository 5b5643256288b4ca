"""Trained on OASIS-1 and applied to IXI, AOMIC and raw stats folders."""

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from cohortex.explanation.importance import importance
from cohortex.pipeline.scores_step import ScoresStep
from shared import oasis_cohort, shared
from studies import ONLY_DISCRIMINATION, StudyFolder


def oasis(clinical):
    return f"""{oasis_cohort(clinical)}
    [models.ad]
    scorer = "mc_dropout"
    train = "oasis"
    train_sample = "age >= 60"
    """


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study, ixi, aomic = StudyFolder(tmp_path_factory.mktemp("oasis")), shared("data/ixi"), shared("data/aomic_piop2")
    study.configure(
        oasis(shared("data/oasis1/oasis.csv")),
        f"""
        score = ["ixi", "aomic"]
        [cohorts.ixi]
        adapter = "freesurfer"
        path = '{ixi}'
        table = '{ixi}/IXI_demographics.csv'
        columns.participant_id = "subject_data_dirname"
        columns.sex = {{ column = "SEX_ID (1=m, 2=f)", codes = {{ 1 = "male", 2 = "female" }} }}
        [cohorts.aomic]
        adapter = "freesurfer"
        path = '{aomic}'
        table = '{aomic}/participants.tsv'
        """,
    )
    study.evaluate()
    return study


def test_out_of_fold_auc(trained):
    ((auc, people, role),) = trained.sql(
        "SELECT value, n, role FROM metrics WHERE metric = 'auc' AND horizon IS NULL AND evaluation = 'primary' AND subgroup = 'all'"
    )
    scores = trained.sql("""
        SELECT diagnosis = 'dementia', score FROM training JOIN scores USING (cohort, participant_id, visit_id, model)
        JOIN visits USING (cohort, participant_id, visit_id)""")
    print(f"OASIS-1: AUC {auc:.3f} in {people} people")
    assert auc == pytest.approx(roc_auc_score(*zip(*scores, strict=True)))
    assert (people, role) == (188, "held_out")
    assert auc >= 0.76


@pytest.mark.parametrize("among", ["is_group", "NOT is_group"])
def test_the_hippocampus_is_among_the_three_most_important_inputs(trained, among):
    first = trained.sql(f"SELECT variable FROM importance WHERE cohort = 'oasis' AND {among} ORDER BY -value LIMIT 3")
    assert any("hippocampus" in variable for (variable,) in first)


def test_importance_with_dropout_off_is_close_to_that_of_the_score_itself(trained, monkeypatch):
    study = trained.load()
    step, snapshots = ScoresStep(study, "ad", "oasis"), study.store.current_snapshots()
    scoring, stored = step.scoring(step.upstream(snapshots)), snapshots[step.key]
    monkeypatch.setattr(type(study.models["ad"].scorer), "approximate", lambda self, rows: None)
    of_passes = importance(scoring.model, scoring.visits, stored.read("scores")).sort("variable")
    assert stored.read("importance").sort("variable")["value"].to_list() == pytest.approx(of_passes["value"], abs=0.02)


def test_everyone_with_an_age_and_a_sex_is_scored_and_the_young_are_flagged(trained):
    assert trained.sql("""
        SELECT cohort, count(*), count(score), count(reason), count(*) FILTER (list_contains(flags, 'age_outside_training_range'))
        FROM scores WHERE cohort <> 'oasis' GROUP BY ALL ORDER BY ALL""") == [
        ("aomic", 226, 224, 2, 224),
        ("ixi", 581, 518, 63, 518 - 160),
    ]


def test_shuffled_labels_give_a_chance_auc(study):
    clinical = pl.read_csv(shared("data/oasis1/oasis.csv"), infer_schema=False).filter(pl.col("Age").cast(int) >= 60)
    aucs = []
    for seed in range(3):
        study.write("shuffled.csv", clinical.with_columns(pl.col("CDR").shuffle(seed)))
        study.configure(oasis("shuffled.csv"), ONLY_DISCRIMINATION)
        study.evaluate()
        aucs += study.sql(
            "SELECT value FROM metrics WHERE metric = 'auc' AND horizon IS NULL AND evaluation = 'primary' AND subgroup = 'all'"
        )[0]
    print(f"Shuffled labels: AUC {aucs}")
    # One AUC of 94 against 94 has a standard error of 0.042 by chance.
    assert sum(aucs) / 3 == pytest.approx(0.5, abs=0.07)
