import shutil

import pytest

from studies import StudyFolder
from two_cohorts import BOTH, CLINIC, OTHER, PLUGIN, SCORER, people


def _leave_out_the_figures(monkeypatch):
    """A model's report takes most of a run's time, and these tests look only at its frame."""
    monkeypatch.setattr("cohortex.reports.evaluation_report.evaluation_sections", lambda *_: [])


@pytest.fixture(scope="session")
def finished_small(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("two_cohorts"))
    study.write("centred.py", SCORER)
    study.write("clinic.csv", people(40, "CLINIC"))
    study.write("other.csv", people(30, "OTHER"))
    study.configure(PLUGIN, CLINIC, OTHER, BOTH)
    with pytest.MonkeyPatch.context() as monkeypatch:
        _leave_out_the_figures(monkeypatch)
        study.load().run()
    return study


@pytest.fixture
def small(study, finished_small, monkeypatch):
    """A study of two cohorts and a model, which has been run to the end."""
    shutil.copytree(finished_small.folder, study.folder, dirs_exist_ok=True)
    _leave_out_the_figures(monkeypatch)
    return study
