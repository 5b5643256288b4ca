"""Runs on two workers of this machine, which are killed, interrupted or orphaned."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from studies import StudyFolder
from worked import mortal_study, results_and_pages

TWO = "[compute]\nworkers = 2"


@pytest.fixture(autouse=True)
def _as_the_study_says(monkeypatch):
    monkeypatch.delenv("COHORTEX_WORKERS")


@contextmanager
def hanging(study, *arguments):
    """Give a run that is waiting for a fit which will not end, and all the processes that it has started."""
    mortal_study(study, TWO).write("fit.slow", "")
    line = [sys.executable, *arguments]
    run = subprocess.Popen(line, cwd=study.folder, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while not (study.folder / "hanging").exists():
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.05)
        yield run, psutil.Process(run.pid).children(recursive=True)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()


def assert_all_end(processes):
    deadline = time.monotonic() + 30
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, process.cmdline()
                time.sleep(0.05)


def test_two_workers_that_are_killed_at_each_stage_give_what_one_process_does(study, tmp_path):
    alone = mortal_study(StudyFolder(tmp_path / "alone"), "[compute]\nworkers = 1")
    in_order = alone.load().run()
    assert set(alone.folder.joinpath("processes").read_text().split()) == {str(os.getpid())}

    assert mortal_study(study, TWO, dies_in=("fit", "run", "section")).load().run() == in_order
    assert not list(study.folder.glob("*.fatal"))
    workers = set(map(int, study.folder.joinpath("processes").read_text().split()))
    assert os.getpid() not in workers
    assert not any(map(psutil.pid_exists, workers))
    assert results_and_pages(study) == results_and_pages(alone)
    assert not list(study.folder.glob("store/.drafts/*"))


def test_a_step_that_fails_ahead_of_its_turn_fails_alone(study, monkeypatch):
    # The larger download is then read in this process, and the broken one on a worker.
    monkeypatch.setattr("cohortex.pipeline.compute._HUGE_DOWNLOAD_BYTES", 100)
    mortal_study(study, TWO).write("other.csv", "nothing,useful\n1,2\n")
    assert "evaluations/m/clinic" in study.run()
    assert list(study.failures) == ["cohorts/other"]


def test_ctrl_c_stops_the_workers_and_publishes_what_was_finished(study):
    with hanging(study, "-m", "cohortex", "run") as (run, started):
        os.killpg(run.pid, signal.SIGINT)
        printed = run.communicate(timeout=120)[1]
        assert run.returncode == 1
        assert "Interrupted" in printed
        assert "Traceback" not in printed
        assert_all_end(started)
    assert not list(study.folder.glob("store/.drafts/*"))
    assert study.sql("SELECT count(*) FROM participants WHERE cohort = 'clinic'") == [(60,)]


def test_a_script_with_no_main_guard_leaves_no_worker_when_it_is_killed(study):
    script = study.write("script.py", "import cohortex\nopen('starts', 'a').write('.')\ncohortex.Study.load().run()")
    with hanging(study, script) as (run, started):
        run.kill()
        assert started
        assert_all_end(started)
    assert (study.folder / "starts").read_text() == "."
