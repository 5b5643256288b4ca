"""`cohortex run`, through Dagster."""

import base64
import shutil

import dagster as dg
import pytest
from click.testing import CliRunner

from cohortex.cli import main
from cohortex_assets.instance import open_instance
from studies import QUICK_MODEL, StudyFolder, invented_scans, leave_out_the_figures, table_cohort
from two_cohorts import command, results

CLINIC = table_cohort("clinic")


def run(study, *arguments):
    return CliRunner().invoke(main, ["run", "--study", str(study.folder), *arguments], catch_exceptions=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("finished"))
    study.write("clinic.csv", invented_scans())
    study.configure(CLINIC, QUICK_MODEL)
    result = study.command("run")
    assert result.returncode == 0, result.stderr
    assert result.stdout == f"Report: {study.folder / 'reports' / 'index.html'}\n"
    return study


@pytest.fixture
def study(study, finished):
    shutil.copytree(finished.folder, study.folder, dirs_exist_ok=True)
    return study


def test_a_second_run_reuses_everything(study):
    assert "0 made, 6 reused." in run(study).stderr


def test_dagster_records_a_run_only_if_there_is_something_to_do(study):
    def recorded_runs():
        with open_instance(study.load()) as instance:
            return instance.get_runs_count()

    run(study)
    assert recorded_runs() == 1
    study.write("clinic.csv", invented_scans().with_columns(unread=1))
    assert "made    cohorts/clinic" in run(study, "--cohort", "clinic").stderr
    assert recorded_runs() == 2


def test_dagsters_own_storage_reads_what_a_run_recorded(study):
    with dg.DagsterInstance.local_temp(str(study.load().scratch / "dagster"), {"telemetry": {"enabled": False}}) as own:
        (recorded,) = own.get_runs()
        assert own.all_logs(recorded.run_id)[-1].dagster_event.is_job_success
        figure = own.get_latest_materialization_event(dg.AssetKey(["reports", "ad"])).asset_materialization.metadata[
            "figure"
        ]
    encoded = figure.value.removeprefix("![figure](data:image/svg+xml;base64,").removesuffix(")")
    assert base64.b64decode(encoded) == (study.folder / "reports/ad/figures/roc.svg").read_bytes()


def test_dagster_is_spared_the_steps_that_cannot_change(study):
    study.configure(CLINIC, QUICK_MODEL, "threshold = 0.4")
    assert "reused  scores/ad/clinic" in run(study).stderr
    with open_instance(study.load()) as instance:
        selected = {key.to_user_string() for key in instance.get_runs(limit=1)[0].asset_selection}
    assert selected == {"evaluations/ad/clinic", "harmonisation/report", "reports/ad", "store/duckdb"}


def test_a_command_that_needs_a_failed_step_gives_its_failure(study, tmp_path):
    study.configure(CLINIC, QUICK_MODEL, "train_sample = \"diagnosis = 'unimpaired'\"")
    run(study)
    refused = command(study, "paper", "ad", str(tmp_path / "paper"))
    assert "models/ad failed in its last run" in refused.stderr
    assert "only one class" in refused.stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            CLINIC.replace("clinic.csv", "clinik.csv") + QUICK_MODEL,
            ["clinik.csv does not exist", "Did you mean 'clinic.csv'"],
        ),
        (CLINIC + QUICK_MODEL + "epoch = 3", ["models.ad", "Did you mean 'epochs'"]),
        (
            CLINIC + 'columns.mmse = "MMSE total"' + QUICK_MODEL,
            ["clinic.csv has no column 'MMSE total'", "columns table"],
        ),
        (CLINIC + QUICK_MODEL + "train_sample = \"diagnosis = 'unimpaired'\"", ["only one class", "train_sample"]),
    ],
    ids=["missing file", "unknown key", "missing column", "one class"],
)
def test_a_mistake_gives_a_short_message_and_loses_no_result(study, settings, words):
    before, history = results(study), study.load().store.versions()
    study.configure(settings)
    result = run(study)
    assert result.exit_code == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert "Traceback" not in result.stderr
    assert len(result.stderr.splitlines()) < 12
    assert results(study) == before
    study.configure(CLINIC, QUICK_MODEL)
    assert study.load().store.versions() == history


def test_one_cohorts_failure_does_not_stop_the_others(study, monkeypatch):
    leave_out_the_figures(monkeypatch)
    study.write("new-site.csv", invented_scans(30, seed=1))
    study.configure(
        table_cohort("absent"), CLINIC, table_cohort("new-site"), QUICK_MODEL, 'score = ["absent", "new-site"]'
    )
    assert run(study).exit_code == 1
    assert study.sql("SELECT DISTINCT cohort FROM scores ORDER BY ALL") == [("clinic",), ("new-site",)]
    assert "new-site" in (study.folder / "reports/ad/report.html").read_text()


def test_chosen_cohorts(study):
    study.write("other.csv", invented_scans(30, seed=1))
    study.configure(CLINIC, table_cohort("other"), QUICK_MODEL, 'score = ["other"]')
    assert "made    cohorts/other" in run(study, "--cohort", "other").stderr
    assert study.sql("SELECT state FROM status WHERE asset = 'scores/ad/other'") == [("missing",)]
    assert "Did you mean 'other'" in run(study, "--cohort", "othr").stderr


def test_telemetry_is_off_whatever_the_folder_is_called(study):
    with open_instance(study.load()) as instance:
        assert not instance.telemetry_enabled


def test_a_damaged_store_is_named(study):
    study.write("store/current.json", "{")
    result = run(study)
    assert result.exit_code == 1
    assert "current.json is damaged" in result.stderr


def test_planted_ids_reach_no_output_whatever_fails(study, monkeypatch):
    def crash(scoring, _):
        raise ValueError(scoring.cohort.select([]).collect()["participant_id"][0])

    monkeypatch.setattr("cohortex.scoring.apply.Scoring.scores", crash)
    broken = {
        "headless": "PERSON1901,70\nPERSON1902,71\n",
        "unclosed": 'participant_id,age\n"PERSON1903,70\n',
        "muddled": "participant_id,age,sex\nPERSON1904,PERSON1905,F\nPERSON1906,70,F\nPERSON1906,71,PERSON1907\nPERSON1908,7,0,1\n",
    }
    for name, content in broken.items():
        study.write(f"{name}.csv", content)
    study.configure(CLINIC, *map(table_cohort, broken), QUICK_MODEL, 'score_sample = "age > 60"')
    printed = run(study).output
    assert "3 failed" in printed
    written = [path for folder in (".cohortex", "reports", "store/logs") for path in (study.folder / folder).rglob("*")]
    records = [printed.encode(), *(path.read_bytes() for path in written if path.is_file())]
    assert sum(b"ValueError" in record for record in records) >= 3
    assert not any(b"PERSON1" in record for record in records)

    monkeypatch.setenv("COHORTEX_DEBUG", "1")
    assert "PERSON1" not in run(study).output
    assert any("ValueError: PERSON1" in path.read_text() for path in study.folder.glob("store/logs/*"))
