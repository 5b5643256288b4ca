"""The Dagster UI, in a real browser."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from cohortex_assets.report_server import report_url
from shared import ROOT
from studies import StudyFolder, table_cohort
from two_cohorts import BOTH, CLINIC, OTHER, PLUGIN, people, states

HOLD_OPEN = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
print("open", flush=True)
sys.stdin.read()
"""


@contextmanager
def serving(*command, **options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", *command, "--port", str(port)], start_new_session=True, **options)
    try:
        deadline = time.monotonic() + 180
        while True:
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/server_info").close()
                break
            except OSError:
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def open_page(browser, address, path):
    page = browser.new_page(viewport={"width": 1500, "height": 900})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.goto(address + path)
    return page


def asset_names(address):
    with urllib.request.urlopen(address + "/graphql?query={assetNodes{assetKey{path}}}") as answer:
        return answer.read().decode()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def served(tmp_path_factory, finished_small):
    """A study that Python ran and Dagster has not heard of, with the address of its UI."""
    study = StudyFolder(shutil.copytree(finished_small.folder, tmp_path_factory.mktemp("ui") / "study [2]"))
    with serving("cohortex", "ui", "--study", str(study.folder)) as address:
        yield study, address


def test_the_ui_follows_a_new_freeze_from_stale_to_current_while_the_store_is_open(served, browser):
    study, address = served
    page = open_page(browser, address, "/assets/reports/m")
    link = page.get_by_role("link", name="/m/report.html").first
    link.wait_for()

    study.write("other.csv", people(32, "OTHER"))
    page.get_by_text("Unsynced").first.wait_for()
    assert states(study)["reports/m"] == "stale"
    with page.expect_popup() as opened:
        link.click()
    opened.value.get_by_text("Stale: do not quote these figures.").wait_for()

    holding = [sys.executable, "-c", HOLD_OPEN, str(study.folder / "store/store.duckdb")]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"open\n"
        page.goto(address + "/locations/cohortex_assets.definitions/jobs/everything")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_text("Launched run").wait_for()
        page.goto(address + "/runs")
        page.get_by_text("Success", exact=True).first.wait_for()
        assert holder.poll() is None
    assert states(study) == {}
    assert study.sql("SELECT count(score) FROM scores WHERE cohort = 'other'") == [(32,)]
    page.goto(address + "/assets/cohorts/other?view=checks")
    page.get_by_text("0 visits without an age.").first.wait_for()
    page.close()


def test_the_ui_notices_a_new_cohort_and_its_sensor_makes_it_once_turned_on(served, browser):
    study, address = served
    study.write("third.csv", people(10, "THIRD"))
    study.configure(PLUGIN, CLINIC, OTHER, table_cohort("third"), BOTH)
    wait_until(lambda: "third" in asset_names(address))
    assert states(study)["cohorts/third"] == "missing"

    page = open_page(browser, address, "/locations/cohortex_assets.definitions/sensors/keep_up_to_date")
    page.locator("label:has(input[type=checkbox])").first.click()
    wait_until(lambda: states(study) == {})
    page.close()


def test_reports_are_served_under_no_other_name_and_nothing_beside_them_is(served):
    study, _ = served
    url = report_url(study.load(), "index.html")
    urllib.request.urlopen(url).close()
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(url, headers={"Host": "elsewhere.invalid"}))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(url.replace("index.html", "../clinic.csv"))


def test_dagster_dev_works_from_the_repository_root(study, browser):
    study.configure(table_cohort("clinic"))
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    environment["COHORTEX_STUDY"] = str(study.folder)
    with serving("dagster", "dev", "--host", "127.0.0.1", cwd=ROOT, env=environment) as address:
        open_page(browser, address, "/assets/cohorts/clinic").get_by_text("read by the table adapter").first.wait_for()
