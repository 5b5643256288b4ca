import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from browsers import chromium_browser
from studies import StudyFolder, leave_out_the_figures
from two_cohorts import BOTH, CLINIC, OTHER, PLUGIN, SCORER, people

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Tests share the cores among themselves. One that is about workers asks for them.
os.environ["COHORTEX_WORKERS"] = "1"
# As the command line does: with the libraries loaded, each search for garbage goes through millions of objects.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="At how many seeded moments a run is killed.")
    parser.addoption("--histories", type=int, default=1, help="How many seeded series of edits and runs are tried.")


def pytest_collection_finish():
    gc.freeze()


def pytest_generate_tests(metafunc):
    if "kill" in metafunc.fixturenames:
        metafunc.parametrize("kill", range(metafunc.config.getoption("kills")))
    if "history" in metafunc.fixturenames:
        metafunc.parametrize("history", range(metafunc.config.getoption("histories")))


@pytest.fixture
def study(tmp_path):
    """An empty study, in a folder whose name would trip globbing, Hive partitioning or careless quoting."""
    return StudyFolder(tmp_path / "cohort=pilot [2] l'étude")


@pytest.fixture(scope="module")
def browser():
    with chromium_browser() as started:
        yield started


@pytest.fixture(scope="session")
def finished_small(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("two_cohorts"))
    study.write("centred.py", SCORER)
    study.write("clinic.csv", people(40, "CLINIC"))
    study.write("other.csv", people(30, "OTHER"))
    study.configure(PLUGIN, CLINIC, OTHER, BOTH)
    with pytest.MonkeyPatch.context() as monkeypatch:
        leave_out_the_figures(monkeypatch)
        study.load().run()
    return study


@pytest.fixture
def small(study, finished_small, monkeypatch):
    """A study of two cohorts and a model, which has been run to the end."""
    shutil.copytree(finished_small.folder, study.folder, dirs_exist_ok=True)
    leave_out_the_figures(monkeypatch)
    return study
