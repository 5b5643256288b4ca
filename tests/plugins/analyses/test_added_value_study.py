"""Added value in a study: other models, the hippocampi, and variables from a person's future."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from cohortex import StudyError
from cohortex.pipeline.plan import select
from shared import oasis_cohort
from studies import table_cohort

OF_EVERYONE = "evaluation = 'primary' AND subgroup = 'all' AND horizon IS NULL"
MEMORY = '[models.memory]\nscorer = "formula"\nformula = "mmse"\nworse = "lower"\ntarget = "diabetes"\n'
WEIGHT = '[models.weight]\nscorer = "formula"\nformula = "bmi"\ntarget = "diabetes"\n'
CONVERTED = "[variables.converted]\nformula = \"event = 'dementia'\"\n"


@pytest.fixture
def rows(study):
    random = np.random.default_rng(0)
    latent = random.normal(size=300)
    onset, lost = random.exponential(8 / np.exp(latent)), random.uniform(3, 12, 300)
    columns = {
        "participant_id": [f"p{number}" for number in range(300)],
        "age": random.normal(72, 6, 300).round(1),
        "sex": random.choice(["female", "male"], 300),
        "diabetes": random.random(300) < expit(latent),
        "mmse": (22 - 2 * latent + random.normal(size=300)).round(),
        "bmi": (27 + latent + random.normal(0, 2, 300)).round(1),
        "years_to_event": np.minimum(onset, lost).round(3),
        "event": np.where(onset < lost, "dementia", "none"),
    }
    study.write("c.csv", pl.DataFrame(columns))
    return pl.DataFrame(columns)


def evaluate(study, *parts):
    """Make everything but the pages."""
    study.configure(*parts)
    study.evaluate()


def test_two_models_are_set_against_each_other(study, rows):
    both = '[evaluations.primary]\nanalyses = "discrimination"\nagainst = ["memory", "weight"]'
    evaluate(study, table_cohort("c"), MEMORY + 'score = "c"', WEIGHT + 'score = "c"', both)
    found = dict(study.sql(f"SELECT model, value FROM metrics WHERE metric = 'auc_baseline' AND {OF_EVERYONE}"))
    diabetes, mmse, bmi = rows["diabetes", "mmse", "bmi"]
    assert found == pytest.approx({"memory": roc_auc_score(diabetes, bmi), "weight": roc_auc_score(diabetes, -mmse)})
    assert "scores/weight/c" in select(study.load(), models=["memory"])


def test_nobody_whom_the_other_model_saw_is_compared(study, rows):
    study.write("d.csv", rows.head(100))
    learnt = '[models.learnt]\nscorer = "linear"\ntrain = "d"\ntarget = "diabetes"\npredictors = "bmi"\nfolds = 2'
    against = '[evaluations.primary]\nanalyses = "discrimination"\nagainst = "learnt"'
    evaluate(study, table_cohort("c"), table_cohort("d"), MEMORY + 'score = "c"', learnt, "overlaps.c = true", against)
    unseen = study.sql("SELECT count(*) FROM scores WHERE model = 'learnt' AND cohort = 'c' AND role = 'external'")
    found = dict(study.sql(f"SELECT metric, n FROM metrics WHERE model = 'memory' AND {OF_EVERYONE}"))
    assert (found["auc"], found["auc_gain"]) == (300, unseen[0][0])
    assert found["auc_gain"] <= 200


def test_nothing_from_the_future_reaches_a_prognosis(study, rows):
    evaluations = """
    [evaluations.primary]
    analyses = ["prognosis", "progression"]
    subgroups = ["sex", "converted", "years_to_event > 5"]
    progression_covariates = "converted"
    against = "converted"
    horizons = 5
    [evaluations.chosen]
    analyses = "prognosis"
    sample = "converted OR age > 70"
    horizons = 5
    """
    evaluate(study, CONVERTED, table_cohort("c"), MEMORY + 'score = "c"', evaluations)
    figures = study.sql("SELECT evaluation, metric, subgroup FROM metrics WHERE horizon = 5 AND value IS NOT NULL")
    assert [set(column) for column in zip(*figures, strict=True)] == [
        {"primary"},
        {"auc", "cumulative_incidence"},
        {"all", "sex=female", "sex=male"},
    ]
    assert not study.sql("SELECT * FROM effects")


def test_the_future_cannot_choose_people_through_a_score_or_through_who_is_scored(study, rows):
    of_converted = WEIGHT + 'score = "c"\nscore_sample = "converted OR age > 70"'
    evaluations = """
    [[evaluations.primary]]
    analyses = "prognosis"
    horizons = 5
    [[evaluations.primary]]
    model = "memory"
    subgroups = ["weight > 27"]
    [evaluations.chosen]
    model = "memory"
    analyses = "prognosis"
    sample = "weight > 0"
    horizons = 5
    """
    models = [CONVERTED, table_cohort("c"), MEMORY + 'score = "c"', of_converted]
    evaluate(study, *models, evaluations)
    figures = "SELECT DISTINCT model, evaluation, subgroup FROM metrics WHERE horizon IS NOT NULL AND value IS NOT NULL"
    assert study.sql(figures) == [("memory", "primary", "all")]

    study.configure(
        *models, '[models.risk]\nscorer = "cox"\ntrain = "c"\npredictors = "age"\ntrain_sample = "weight > 0"'
    )
    with pytest.raises(StudyError, match="'event' is known only after baseline"):
        study.load()


@pytest.mark.parametrize(
    ("score_sample", "has_figure"),
    [('"age > 60"', True), ('"converted OR age > 70"', False), ('{visit = "last"}', False)],
)
def test_the_future_cannot_choose_who_has_the_score_that_another_is_set_against(study, rows, score_sample, has_figure):
    came_back = rows.head(100).with_columns(pl.col("age") + 1, visit_id=pl.lit(2))
    study.write("c.csv", pl.concat([rows.with_columns(visit_id=1), came_back]))
    evaluations = '[evaluations.primary]\nmodel = "memory"\nanalyses = "added_value"\nagainst = "weight"\nhorizons = 5'
    weight = f'{WEIGHT}score = "c"\nscore_sample = {score_sample}'
    evaluate(study, CONVERTED, table_cohort("c"), MEMORY + 'score = "c"', weight, evaluations)
    gain = "model = 'memory' AND metric = 'auc_gain' AND horizon = 5 AND subgroup = 'all'"
    expected = (True, None) if has_figure else (False, "`weight` rests on what happened after baseline")
    assert study.sql(f"SELECT value IS NOT NULL, reason FROM metrics WHERE {gain}") == [expected]


@pytest.mark.parametrize("some_came_back", [True, False])
def test_a_score_of_last_visits_cannot_choose_whose_future_is_judged(study, rows, some_came_back):
    came_back = rows.head(100 * some_came_back).with_columns(pl.col("age") + 1, visit_id=pl.lit(2))
    study.write("c.csv", pl.concat([rows.with_columns(visit_id=1), came_back]))
    evaluations = '[evaluations.primary]\nmodel = "memory"\nanalyses = "prognosis"\nsample = "weight > 0"\nhorizons = 5'
    weight = WEIGHT + 'score = "c"\nscore_sample = {visit = "last"}'
    evaluate(study, table_cohort("c"), MEMORY + 'score = "c"', weight, evaluations)
    figures = study.sql("SELECT value FROM metrics WHERE model = 'memory' AND horizon = 5 AND value IS NOT NULL")
    refusals = study.sql("SELECT text FROM notes WHERE model = 'memory' AND text LIKE '%uses a score of last visits%'")
    assert (bool(figures), bool(refusals)) == (not some_came_back, some_came_back)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ('[evaluations.primary]\nagainst = "event"', "known only after baseline"),
        ('[evaluations.primary]\nagainst = "agee"', "Did you mean"),
        ('[models.m]\nscorer = "cox"\ntrain = "c"\npredictors = "age"\ntrain_sample = "converted"', "whom to train on"),
    ],
)
def test_what_cannot_be_used_is_refused_with_the_study_file(study, part, message):
    study.configure(CONVERTED, table_cohort("c"), MEMORY + 'score = "c"', part)
    with pytest.raises(StudyError, match=message):
        study.load()


def test_oasis_has_a_weak_baseline_and_a_strong_w_score(study):
    evaluate(
        study,
        oasis_cohort(),
        """
        [models.hippocampi]
        scorer = "linear"
        train = "oasis"
        train_sample = "age >= 60"
        target = "diagnosis = 'dementia'"
        predictors = ["age", "sex", "etiv", "volume_hippocampus_*"]
        [evaluations.primary]
        analyses = "discrimination"
        """,
    )
    found = study.sql(f"SELECT metric, value FROM metrics WHERE metric LIKE 'auc_baseline%' AND {OF_EVERYONE}")
    assert sorted(found) == [
        ("auc_baseline", pytest.approx(0.59, abs=0.03)),
        ("auc_baseline_w_score", pytest.approx(0.79, abs=0.015)),
    ]
