"""The Dagster UI, in a real browser."""

import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

from shared import ROOT
from studies import QUICK_MODEL, invented_scans, table_cohort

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


def test_the_ui_materialises_everything_and_shows_the_checks_while_the_store_is_open(study, browser):
    study.write("clinic.csv", "participant_id,age\na,70\n")
    study.configure(table_cohort("clinic"))
    assert study.command("run").returncode == 0
    study.write("clinic.csv", invented_scans())
    study.configure(table_cohort("clinic"), QUICK_MODEL)

    holding = [sys.executable, "-c", HOLD_OPEN, str(study.folder / "store/store.duckdb")]
    with (
        subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
        serving("cohortex", "ui", "--study", str(study.folder)) as address,
    ):
        assert holder.stdout.readline() == b"open\n"
        page = open_page(browser, address, "/locations/cohortex_assets.definitions/jobs/everything")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_text("Launched run").wait_for()

        # The first is the command line's run, which shares its history with the UI.
        page.goto(address + "/runs")
        page.get_by_text("Success", exact=True).nth(1).wait_for()
        page.goto(address + "/assets/cohorts/clinic?view=checks")
        page.get_by_text("values_accepted").first.wait_for()
        page.get_by_text("0 visits without an age.").first.wait_for()
        assert holder.poll() is None

    assert study.sql("SELECT count(score) FROM scores") == [(120,)]
    assert study.sql("SELECT DISTINCT state FROM status") == [("current",)]


def test_dagster_dev_works_from_the_repository_root(study, browser):
    study.configure(table_cohort("clinic"))
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    environment["COHORTEX_STUDY"] = str(study.folder)
    with serving("dagster", "dev", "--host", "127.0.0.1", cwd=ROOT, env=environment) as address:
        open_page(browser, address, "/assets/cohorts/clinic").get_by_text("read by the table adapter").first.wait_for()
