"""Threads keep to their share of the cores."""

import os
import subprocess
import sys
import threading

import pytest

import cohortex


def test_threads_keep_to_the_callers_share(monkeypatch):
    monkeypatch.setenv("COHORTEX_THREADS", "3")
    all_at_once = threading.Barrier(3, timeout=30)

    def thread_of(item):
        all_at_once.wait()
        return threading.get_ident()

    assert len(set(cohortex.thread_map(thread_of, range(30)))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU OpenMP")
@pytest.mark.parametrize(("stated", "spins"), [({}, 3000), ({"OMP_WAIT_POLICY": "PASSIVE"}, 0)])
def test_openmp_spins_briefly_unless_the_user_says_otherwise(stated, spins):
    script = "from cohortex.plugins import Registry; Registry(); import sklearn"
    variables = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    variables |= stated | {"OMP_DISPLAY_ENV": "VERBOSE"}
    shown = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, check=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in shown.stderr
