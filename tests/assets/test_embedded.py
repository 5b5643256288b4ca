"""A study's assets in someone else's Dagster project."""

import json
import os
import runpy
import shutil
import subprocess
import sys

import dagster as dg
import pytest

from cohortex import StudyError
from cohortex_assets import study_assets
from cohortex_assets.standalone import standalone_definitions
from dagster_view import dagster_states, latest_metadata
from shared import ROOT
from studies import StudyFolder, table_cohort
from two_cohorts import people, states

# Each cohort waits for the other to be read too, which only steps that run side by side can do.
MEETING = """
import time

import cohortex
from cohortex_table.adapter import TableAdapter

class Meeting(TableAdapter):
    name = "meeting"

    def read(self, reader):
        self.paths()[0].with_suffix(".arrived").touch()
        deadline = time.monotonic() + 60
        while len(list(self.paths()[0].parent.glob("*.arrived"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return super().read(reader)

@cohortex.hookimpl
def register_adapters(register):
    register(Meeting)
"""
# Processes are forked from one that has done its imports, to save time.
FORKING = {"forkserver": {"preload_modules": ["cohortex_assets.embedded", "cohortex.reports.model_page"]}}


@pytest.fixture
def instance(tmp_path):
    (tmp_path / "home").mkdir()
    shutil.copy(ROOT / "examples/dagster/dagster.yaml", tmp_path / "home")
    with dg.DagsterInstance.local_temp(str(tmp_path / "home")) as opened:
        yield opened


def one_cohort(folder, size):
    study = StudyFolder(folder)
    study.write("site.csv", people(size, "P"))
    study.configure(table_cohort("site"))
    return study


def run_in_processes(path, job, instance):
    config = path.with_name("config.yaml")
    config.write_text(json.dumps({"execution": {"config": {"max_concurrent": 2, "start_method": FORKING}}}))
    line = [sys.executable, "-m", "dagster", "job", "execute", "-f", path.name, "-j", job, "-c", config.name]
    variables = os.environ | {"DAGSTER_HOME": instance.root_directory}
    ran = subprocess.run(line, cwd=path.parent, env=variables, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr


def test_two_studies_leave_the_hosts_executor_job_and_resources_alone(tmp_path, instance):
    first, second = one_cohort(tmp_path / "first", 10), one_cohort(tmp_path / "second", 20)
    own = dg.asset(name="own")(lambda: None)
    host = dg.Definitions(
        assets=[own],
        jobs=[dg.define_asset_job("everything", [own])],
        resources={"study_run": "the host's"},
        executor=dg.multiprocess_executor,
    )
    merged = dg.Definitions.merge(host, study_assets(first.folder), study_assets(second.folder, key_prefix="memory"))
    dg.Definitions.validate_loadable(merged)
    assert merged.executor is dg.multiprocess_executor
    assert [job.name for job in merged.jobs] == ["everything"]
    assert list(merged.resources) == ["study_run"]
    assert {sensor.default_status for sensor in merged.sensors} == {dg.DefaultSensorStatus.STOPPED}

    assert merged.resolve_implicit_global_asset_job_def().execute_in_process(instance=instance).success
    assert [latest_metadata(instance, f"{at}cohorts/site")["participants"] for at in ("", "memory/")] == [10, 20]
    assert set(dagster_states(instance, merged).values()) == {"current"}


def test_a_misspelt_cohort_in_deps(tmp_path):
    with pytest.raises(StudyError, match="Did you mean 'site'"):
        study_assets(one_cohort(tmp_path, 10).folder, deps={"sitte": ["download"]})


def test_an_error_in_listing_a_download_reaches_dagsters_log_without_its_message(tmp_path, instance, monkeypatch):
    def crash(_):
        raise ValueError("person1".upper())

    study = one_cohort(tmp_path / "study", 10)
    study.run()
    monkeypatch.setattr("cohortex_table.adapter.TableAdapter.files", crash)
    for definitions in (study_assets(study.folder), standalone_definitions(study.load())):
        job = definitions.resolve_implicit_global_asset_job_def()
        result = job.execute_in_process(instance=instance, raise_on_error=False)
        log = repr(instance.all_logs(result.run_id))
        assert not result.success
        assert "ValueError" in log
        assert "PERSON1" not in log


def test_the_sensor_asks_for_one_run_for_each_change(tmp_path, instance):
    study = one_cohort(tmp_path / "study", 10)
    definitions, cursor = study_assets(study.folder), None

    def runs_requested():
        nonlocal cursor
        context = dg.build_sensor_context(instance, cursor, definitions=definitions)
        tick = definitions.sensors[0].evaluate_tick(context)
        cursor = tick.cursor
        return len(tick.run_requests)

    assert [runs_requested(), runs_requested()] == [1, 0]
    study.run()
    assert runs_requested() == 0
    assert set(dagster_states(instance, definitions).values()) == {"current"}
    study.write("site.csv", people(12, "P"))
    assert runs_requested() == 1
    assert states(study)["cohorts/site"] == "stale"


def test_the_multiprocess_executor_works_side_by_side_and_makes_one_version(study, instance):
    study.write("meeting.py", MEETING)
    for name in "ab":
        study.write(f"{name}.csv", people(10, name))
    study.configure('plugins = "meeting.py"', *(table_cohort(name).replace('"table"', '"meeting"') for name in "ab"))
    project = study.write(
        "project.py",
        f"""
        import dagster as dg
        from cohortex_assets import study_assets
        job = dg.define_asset_job("all", executor_def=dg.multiprocess_executor)
        defs = dg.Definitions.merge(dg.Definitions(jobs=[job]), study_assets({json.dumps(str(study.folder))}))
        """,
    )
    run_in_processes(project, "all", instance)
    assert [version.is_complete for version in study.load().store.versions()] == [True]
    assert states(study) == {}


@pytest.mark.parametrize("job", ["in_one_process", "in_parallel"])
def test_the_example_project(tmp_path, instance, job):
    ignored = shutil.ignore_patterns("raw", "store", "reports", ".*")
    path = shutil.copytree(ROOT / "examples/dagster", tmp_path / "project", ignore=ignored) / "definitions.py"
    project = runpy.run_path(str(path))["defs"]
    if job == "in_parallel":
        run_in_processes(path, job, instance)
    else:
        assert project.resolve_job_def(job).execute_in_process(instance=instance).success

    study = StudyFolder(path.parent / "memory")
    scores = study.load().table("scores")["score"].drop_nulls()
    assert len(scores) > 200
    assert latest_metadata(instance, "high_risk_share") == {"people": len(scores), "share": (scores >= 10).mean()}
    assert len(study.load().store.versions()) == 1
    assert set(dagster_states(instance, project).values()) == {"current"}
