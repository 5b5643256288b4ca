"""The demo, from the built wheel and with the network blocked, and its pages in a browser."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner

from cohortex.cli import main
from shared import ROOT
from studies import StudyFolder

# Ends the process at the first attempt, so that no library can catch a refusal and carry on.
OFFLINE = (
    "import sys; sys.addaudithook(lambda event, _, os=__import__('os'): os._exit(86) "
    "if event in ('socket.connect', 'socket.getaddrinfo', 'socket.gethostbyname', 'socket.sendto') else None)"
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Run the demo in an environment that has the wheel and this one's libraries, but not the checkout."""
    outside = tmp_path_factory.mktemp("outside")
    environment = outside / "environment"

    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True, cwd=outside)

    uv("build", "--wheel", "--python", sys.executable, "--out-dir", outside, ROOT)
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--no-deps", "--python", environment, *outside.glob("*.whl"))
    # A folder named in a .pth file is searched, but its own .pth files, which point to the checkout, are not read.
    (next(environment.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    (next(environment.glob("lib/*/site-packages")) / "offline.pth").write_text(OFFLINE)

    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        [environment / "bin/cohortex", "demo"], cwd=outside, env=variables, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert Path(result.stdout.removeprefix("Report: ").strip()) == outside / "demo/reports/index.html"
    return StudyFolder(outside / "demo")


def test_the_network_was_blocked(demo):
    lookup = [demo.folder.parent / "environment/bin/python", "-c", "import socket; socket.getaddrinfo('127.0.0.1', 1)"]
    assert subprocess.run(lookup, check=False).returncode == 86


def test_the_demo_recovers_the_planted_atrophy(demo):
    aucs = demo.sql(
        "SELECT lower FROM metrics WHERE model = 'ad' AND metric = 'auc' AND horizon IS NULL AND evaluation = 'primary' AND subgroup = 'all'"
    )
    assert len(aucs) >= 2
    assert min(aucs)[0] > 0.8


def test_every_page_loads_offline_without_errors_and_says_that_it_is_simulated(demo, browser):
    pages = sorted((demo.folder / "reports").rglob("*.html"))
    assert len(pages) >= 2
    for path in pages:
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request, requests=requests: requests.append(request.url))
        page.on("console", lambda message, errors=errors: errors.append(message.text))
        page.on("pageerror", lambda error, errors=errors: errors.append(error))
        page.goto(path.as_uri())
        assert ([url for url in requests if not url.startswith("data:")], errors) == ([path.as_uri()], [])
        assert page.get_by_text("Simulated people.").is_visible()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for link in page.eval_on_selector_all("a[href]", "links => links.map(link => link.getAttribute('href'))"):
            assert link.startswith("#") or (path.parent / link).exists()


def test_the_demo_never_writes_into_someones_study(study):
    study.configure("# Mine")
    result = CliRunner().invoke(main, ["demo", str(study.folder)])
    assert result.exit_code == 1
    assert [path.name for path in study.folder.iterdir()] == ["cohortex.toml"]
