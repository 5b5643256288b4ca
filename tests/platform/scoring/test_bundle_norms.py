"""A bundle scores under the recall norms that it was trained under, whatever the study's are."""

import zipfile

import polars as pl
import pytest

import cohortex
from cohortex.pipeline.run import running
from cohortex.scoring.bundle import read_bundle, write_bundle
from studies import StudyFolder, table_cohort

MODEL = """
[models.m]
scorer = "amyloid_trees"
train = "c"
score = "other"
train_sample = "age > 0"
trees = 5
folds = 0
held_out_share = 0.3
"""
SCORES = "SELECT score, flags FROM scores WHERE cohort = 'other' ORDER BY participant_id"


def write_people(study, name, seed):
    people = cohortex.Population().draw(150, seed)
    columns = ("age", "sex", "diagnosis", "ravlt_immediate", "apoe4_count", "amyloid_positive")
    education = pl.when(pl.col("person") % 10 > 0).then("education_years")
    study.write(f"{name}.csv", people.select(*columns, education, participant_id=pl.format(name + "{}", "person")))


def run_scores(study, model):
    with running(study.load()) as run:
        for key in run.steps:
            if key.startswith(("cohorts/", "models/", f"scores/{model}/other")):
                run.execute(key)
    return study.sql(SCORES)


def as_first_released(path):
    """Take the norms off a bundle's card, so that only its scorer's own file records them."""
    bundle = read_bundle(path)
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in bundle.checksums}
    write_bundle(path, bundle.model_copy(update={"card": bundle.card.model_copy(update={"recall_norms": None})}), files)


@pytest.mark.parametrize(
    ("trained_under", "setting", "is_old"),
    [("age_bands", "", True), ("mayo", "", True), ("mayo_extended", 'recall_norms = "mayo"', False)],
)
def test_a_bundle_gives_the_scores_of_its_own_study(tmp_path, trained_under, setting, is_old):
    maker, taker = StudyFolder(tmp_path / "maker"), StudyFolder(tmp_path / "taker")
    write_people(maker, "c", 0)
    for study in (maker, taker):
        write_people(study, "other", 1)
    maker.configure(f'recall_norms = "{trained_under}"', table_cohort("c"), table_cohort("other"), MODEL)
    expected = run_scores(maker, "m")
    maker.load().bundle("m", taker.folder / "m.cohortex")
    if is_old:
        as_first_released(taker.folder / "m.cohortex")

    taker.configure(setting, table_cohort("other"), '[models.b]\nbundle = "m.cohortex"\nscore = "other"')
    assert len({score for score, _ in expected}) > 5
    assert run_scores(taker, "b") == expected
