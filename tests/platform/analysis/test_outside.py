"""An analysis from outside the repository, in a study and in `evaluate`, under the study's disclosure control."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from cohortex.cli import main
from cohortex.errors import StudyError
from studies import StudyFolder, table_cohort

ANALYSIS = """
import cohortex
import polars as pl

BANDS = cohortex.ResultTable("age_bands", labels={"band": pl.String()}, figures={"mean_score": pl.Float64()})


class Oldest(cohortex.Analysis):
    name = "oldest"
    tables = (BANDS,)
    tripod = ("14",)
    oldest_from: float = 90

    def run(self, people):
        for is_old, part in people.by(pl.col("age") >= self.oldest_from):
            yield cohortex.Metric("mean_of_old" if is_old else "mean_of_others", part.score.mean(), people=part)
            yield cohortex.Record(BANDS, {"band": str(is_old), "mean_score": part.score.mean()}, people=part)

    def section(self, results):
        return cohortex.Section("The oldest", [cohortex.metrics_table("oldest", results)])


@cohortex.hookimpl
def register_analyses(register):
    register(Oldest)
"""
SCORERS = """
import cohortex

class Errors(cohortex.Scorer):
    name = "errors"
    output = cohortex.Output.points()
    requires = ("mmse",)
    threshold: float = 8
    stated: dict = {}
    def predict(self, rows): return 30.0 - rows["mmse"]
    def evaluations(self, measured): return {"primary": cohortex.Evaluation(outcomes=[], **self.stated)}
    def sections(self, evidence):
        old = evidence.metric("c", "mean_of_old") or {}
        return [cohortex.Section("Own", [f"Own words: {old.get('value')} in {old.get('n')}, {cohortex.masked(7)}."])]

@cohortex.hookimpl
def register_scorers(register):
    register(Errors)
"""
random = np.random.default_rng(0)
PEOPLE = pl.DataFrame(
    {
        "participant_id": range(83),
        "age": [*random.uniform(60, 85, 80).round(1), 91, 92, 93],
        "mmse": [*random.integers(15, 30, 80), 11, 12, 14],
    }
)
MEAN_OF_OLD = 30 - 37 / 3


def configure(study, top="", *more):
    model = '[models.m]\nscorer = "errors"\nscore = ["c", "d"]'
    study.configure(top, 'plugins = ["oldest.py", "scorers.py"]', table_cohort("c"), table_cohort("d"), model, *more)


def model(name, cohort, sample):
    return f'[models.{name}]\nscorer = "errors"\nscore = "{cohort}"\nevaluate_sample = "{sample}"'


def shown(folder):
    rows = pl.read_csv((folder / "tables/oldest.csv").read_bytes(), infer_schema=False)
    return {(row["Cohort"], row["Measure"]): (row["n"], row["Estimate"]) for row in rows.iter_rows(named=True)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("outside"))
    for name, content in {"oldest.py": ANALYSIS, "scorers.py": SCORERS, "c.csv": PEOPLE, "d.csv": PEOPLE[:80]}.items():
        study.write(name, content)
    configure(study)
    study.run()
    assert not study.failures
    return study


@pytest.fixture
def study(study, finished):
    shutil.copytree(finished.folder, study.folder, dirs_exist_ok=True)
    return study


def test_the_store_has_its_exact_rows_and_its_table(finished):
    assert len(ANALYSIS.splitlines()) < 40
    exact = [("c", pytest.approx(MEAN_OF_OLD), 3)]
    assert finished.sql("SELECT cohort, value, n FROM metrics WHERE metric = 'mean_of_old'") == exact
    assert finished.sql("SELECT cohort, mean_score, n FROM age_bands WHERE band = 'True'") == exact
    assert not finished.sql("FROM information_schema.columns WHERE column_name IN ('people_key', 'count_keys')")


def test_the_report_has_its_section_on_all_cohorts_with_small_counts_masked(finished):
    folder = finished.folder / "reports/m"
    rows, page = shown(folder), (folder / "report.html").read_text()
    assert rows["c", "Mean of old"] == ("<5", "withheld")
    assert rows["c", "Mean of others"][0] == rows["d", "Mean of others"][0] == "80"
    assert ">The oldest</h2>" in page
    assert "Own words: None in None, 7." in page
    assert page.count("no count under 5") == 1
    assert pl.read_csv(folder / "tables/tripod-ai.csv").filter(Item="14")["Answered in"].item() == "The oldest"
    # With the 80 others, the cohort's size would give the 3 away.
    assert all(n.startswith("about") for n in pl.read_csv(folder / "tables/flow-c.csv")["n"][:2])

    exported = pl.read_csv(folder / "metrics.csv").filter(cohort="c").select("metric", "value", "n", "people").rows()
    mean = float(f"{30 - PEOPLE['mmse'][:80].mean():.3g}")
    assert exported == [("mean_of_others", mean, 80, "80"), ("mean_of_old", None, None, "<5")]


def test_evaluate_runs_it_too(finished, tmp_path):
    options = ["--score", "mmse", "--study", finished.folder, "--report", tmp_path / "r.html", "--format", "json"]
    result = CliRunner().invoke(
        main, ["evaluate", *map(str, [finished.folder / "c.csv", *options, "--set", "oldest_from=92"])]
    )
    found = json.loads(result.stdout)
    assert [(row["value"], row["n"]) for row in found["metrics"] if row["metric"] == "mean_of_old"] == [(13, 2)]
    assert len(found["age_bands"]) == 2
    assert shown(tmp_path / "r_files")["c", "Mean of old"] == ("<5", "withheld")


def test_a_change_of_smallest_count_only_redraws(study):
    configure(study, "smallest_count = 1")
    assert study.run() == ["harmonisation/report", "reports/m"]
    assert shown(study.folder / "reports/m")["c", "Mean of old"] == ("3", f"{MEAN_OF_OLD:.1f}")
    configure(study, "smallest_count = 100")
    study.run()
    assert "Own words: None in None, &lt;100." in (study.folder / "reports/m/report.html").read_text()
    assert set(shown(study.folder / "reports/m").values()) == {("<100", "withheld")}


def test_a_page_is_redrawn_only_where_another_models_counts_change_what_it_may_show(study):
    configure(study, "", model("same", "d", "age > 0"))
    assert "reports/m" not in study.run()

    # An earlier model that counts 78 of the 80 has the first claim.
    two_out = f"age > {PEOPLE['age'][:80].sort()[1]}"
    text = (study.folder / "cohortex.toml").read_text()
    study.write("cohortex.toml", text.replace("[models.m]", model("first", "d", two_out) + "\n[models.m]"))
    made = study.run()
    assert "reports/m" in made
    assert "evaluations/m/d" not in made
    assert shown(study.folder / "reports/first")["d", "Mean of others"][0] == "78"
    assert shown(study.folder / "reports/m")["d", "Mean of others"][0].startswith("about")


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("oldest_form = 80", "evaluations.primary: unknown key 'oldest_form'. Did you mean 'oldest_from'"),
        ('oldest_from = "old"', "evaluations.primary.oldest_from: Input should be a valid number"),
        ('analyses = "olderst"', "unknown analysis 'olderst'. Did you mean 'oldest'"),
        ('outcomes = ["mmmse"]', r"^[^\n]*'mmmse' is not a variable[^\n]*$"),
    ],
)
def test_a_mistake_in_its_settings_is_named_once(study, key, message):
    configure(study, "", f"[evaluations.primary]\n{key}")
    with pytest.raises(StudyError, match=message):
        study.load()


def test_a_scorers_own_evaluation_is_checked_in_the_same_words(study):
    configure(study, "", "stated = { covariats = [] }")
    study.run()
    assert "unknown key 'covariats'. Did you mean 'covariates'" in study.failures["evaluations/m/c"]


def test_a_scorer_can_skip_it_and_the_study_file_can_ask_for_it_again(study):
    query = "SELECT DISTINCT cohort FROM metrics WHERE analysis = 'oldest'"
    configure(study, "", 'stated = { skip = "oldest" }', '[evaluations.primary]\ncohort = "d"\nanalyses = "oldest"')
    study.run()
    assert study.sql(query) == [("d",)]


def test_a_recalibrated_score_is_calibrated_though_the_scorer_skips_that(study):
    scored = 'stated = { skip = "calibration" }\ntarget = "age > 72"\nrecalibrate = "c"'
    configure(study, "", scored)
    study.run()
    assert study.sql("SELECT DISTINCT evaluation FROM metrics WHERE metric = 'brier'") == [("recalibrated",)]
