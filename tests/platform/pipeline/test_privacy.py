"""Ids, file names and extreme values that are planted in a study reach neither its reports nor its bundles."""

import base64
import json
import re
import sys
import zipfile

import numpy as np
import polars as pl
import pytest

import cohortex
from cohortex.disclosure.control import Disclosure
from cohortex.reports.privacy import public_notes
from studies import StudyFolder, invented_scans

PLANTED = "ZQX"
OLDEST, YOUNGEST, BEST_RECALL = 103.7351, 41.2917, 3.8164


class Linear(cohortex.SklearnScorer):
    name = "linear"
    requires = ("age", "recall_z")

    scaler: str = "StandardScaler"

    def estimator(self):
        from sklearn import linear_model, pipeline, preprocessing

        return pipeline.make_pipeline(getattr(preprocessing, self.scaler)(), linear_model.LogisticRegression())


@cohortex.hookimpl
def register_scorers(register):
    register(Linear)


STUDY = f"""
[cohorts.clinic]
adapter = "table"
path = "{PLANTED} folder"
withdrawn = "{PLANTED}9 has left.txt"
columns.mmse = {{ expr = "CASE WHEN participant_id IN ('{PLANTED}1001', '{PLANTED}7') THEN 30 ELSE mmse END" }}
columns.site = {{ column = "participant_id", codes = {{ {PLANTED}1002 = "annex" }} }}

[cohorts.broken]
adapter = "table"
path = "{PLANTED}5.csv"

[evaluations.primary]
analyses = ["discrimination"]
"""
MODELS = {
    "network": 'scorer = "mc_dropout"\nepochs = 2\npasses = 2',
    "trees": 'scorer = "amyloid_trees"\ntrees = 10\ntrain_sample.where = "age > 0"',
    "linear": 'scorer = "linear"\ntarget = "amyloid_positive"',
    "scaled": 'scorer = "linear"\ntarget = "amyloid_positive"\nscaler = "MinMaxScaler"',
}


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(3)
    rows = (
        invented_scans(120, prefix=PLANTED)
        .unique("participant_id", maintain_order=True)
        .sort("diagnosis", descending=True)
    )
    age, recall = random.uniform(60, 85, rows.height).round(4), random.uniform(-2, 2, rows.height).round(4)
    age[:2], recall[2] = (OLDEST, YOUNGEST), BEST_RECALL
    is_positive = (age - 72) / 7 - recall + random.normal(size=rows.height) > 0
    return rows.with_columns(age=age, recall_z=recall, amyloid_positive=is_positive)


@pytest.fixture(scope="module")
def planted(tmp_path_factory, people):
    study = StudyFolder(tmp_path_factory.mktemp("planted"))
    study.registry.add("test", lambda: sys.modules[__name__])
    study.write(f"{PLANTED} folder/most.csv", people.slice(1))
    study.write(f"{PLANTED} folder/{PLANTED}1000 own file.csv", people.head(1).drop("cause"))
    study.write(f"{PLANTED}9 has left.txt", f"{PLANTED}9\n")
    study.write(f"{PLANTED}5.csv", "no,id\n1,2\n")
    models = (
        f'[models.{name}]\n{text}\ntrain = "clinic"\nscore = "clinic"\nfolds = 2\n' for name, text in MODELS.items()
    )
    study.configure(STUDY, *models)
    study.run()
    assert list(study.failures) == ["cohorts/broken"]
    return study


def leaks(files):
    """Name the files that hold anything planted: as text, in an embedded figure, or as a binary number."""
    extremes = np.array([OLDEST, YOUNGEST, BEST_RECALL])
    sought = [PLANTED.encode(), *(repr(value).encode() for value in extremes.tolist())]
    sought += [value.tobytes() for value in extremes] + [b" 103.7", b" 41.29 "]
    leaking = []
    for name, content in files.items():
        figures = re.findall(rb"base64,([\w+/=]+)", content)
        readable = name.encode() + re.sub(rb"base64,[\w+/=]+", b"", content) + b"".join(map(base64.b64decode, figures))
        # The paths of a drawing are full of numbers.
        readable = re.sub(rb' d="[^"]*"', b"", readable)
        leaking += [(name, each) for each in sought if each in readable]
    return leaking


def reports(study):
    return {name: content for name, content in study.stored_files().items() if name.startswith("reports/")}


def bundled(study, model):
    path = study.folder / f"{model}.cohortex"
    study.load().bundle(model, path)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_reports_hold_nothing_planted_and_the_store_holds_it_all(planted):
    files = reports(planted)
    assert {"reports/harmonisation.html", "reports/trees/calculator.html", "reports/network/report.html"} <= set(files)
    assert leaks(files) == []
    assert b"[a file] lacks cause" in files["reports/index.html"]
    assert b"a formula of mmse, participant_id" in files["reports/harmonisation.html"]
    origins = str(planted.sql("FROM origins"))
    assert f"{PLANTED}1000 own file.csv" in origins
    assert f"{PLANTED}1001" in origins


@pytest.mark.parametrize("model", ["network", "trees", "linear"])
def test_a_bundle_holds_nothing_planted_and_scores_as_its_study(planted, people, model):
    assert leaks(bundled(planted, model)) == []
    shared = planted.load().model(planted.folder / f"{model}.cohortex")
    assert shared.score(people)["score"].equals(planted.load().model(model).score(people)["score"])


def test_a_model_that_keeps_the_extremes_is_not_bundled(planted):
    with pytest.raises(cohortex.ModelError, match="least or greatest training value of age, recall_z"):
        bundled(planted, "scaled")


def test_no_threshold_of_a_tree_is_the_midpoint_of_two_peoples_ages(planted):
    page = reports(planted)["reports/trees/calculator.html"].decode()
    (algorithm,) = json.loads(re.search(r'id="model"[^>]*>(.*?)</script>', page, re.DOTALL)[1])["algorithms"]
    trees = pl.DataFrame({part: algorithm["trees"][part] for part in ("left", "right", "column", "threshold")})
    of_age = trees.filter(pl.col("left") != pl.col("right"), column=0)["threshold"]
    assert len(of_age) > 3
    assert all(re.fullmatch(r"\d+\.\d5", str(threshold)) for threshold in of_age)


def test_a_note_loses_a_file_that_was_never_opened():
    summary = {"notes": ["The person's scan (raw/K17/stats/aseg.stats) has mg/dL."], "details": {"files_read": []}}
    assert public_notes(summary, Disclosure(5)) == ["The person's scan ([a file]) has mg/dL."]


@pytest.mark.parametrize(
    ("extremes", "expected"),
    [((58, 93), (57.5, 95)), ((-2.61, 1.07), (-2.75, 1.25)), ((0.31, 0.77), (0.3, 0.775)), ((0.1, 9.9), (0, 10))],
)
def test_ranges_are_widened_to_round_numbers(extremes, expected):
    assert cohortex.rounded_range(*extremes) == expected
    assert cohortex.rounded_range(*expected) == expected
