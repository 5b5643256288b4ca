import pytest
from hypothesis import HealthCheck, settings

from browsers import chromium_browser
from studies import StudyFolder

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="At how many seeded moments a run is killed.")


def pytest_generate_tests(metafunc):
    if "kill" in metafunc.fixturenames:
        metafunc.parametrize("kill", range(metafunc.config.getoption("kills")))


@pytest.fixture
def study(tmp_path):
    """An empty study, in a folder whose name would trip globbing, Hive partitioning or careless quoting."""
    return StudyFolder(tmp_path / "cohort=pilot [2] l'étude")


@pytest.fixture(scope="module")
def browser():
    with chromium_browser() as started:
        yield started
