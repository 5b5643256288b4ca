"""`cohortex run`, through Dagster."""

import shutil

import pytest
from click.testing import CliRunner

from cohortex.cli import main
from cohortex_assets.home import open_instance
from studies import QUICK_MODEL, StudyFolder, invented_scans, table_cohort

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
def test_a_mistake_gives_a_short_message_and_leaves_the_store_as_it_was(study, settings, words):
    before = study.stored_files()
    study.configure(settings)
    result = study.command("run")
    assert result.returncode == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert "Traceback" not in result.stderr
    assert len(result.stderr.splitlines()) < 12
    assert study.stored_files() == before


def test_one_cohorts_failure_does_not_stop_the_others(study):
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


def test_dagsters_records_hold_no_id_even_after_a_crash(study, monkeypatch):
    def crash(*_):
        raise ValueError("PERSON1000")

    monkeypatch.setattr("cohortex.pipeline.scores_step.score", crash)
    study.configure(CLINIC, QUICK_MODEL, 'score_sample = "age > 60"')
    assert "PERSON1000" not in run(study).output
    records = [path.read_bytes() for path in (study.folder / ".cohortex").rglob("*") if path.is_file()]
    assert any(b"Unexpected ValueError" in record for record in records)
    assert not any(b"PERSON1" in record for record in records)
