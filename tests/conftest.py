import pytest
from hypothesis import HealthCheck, settings

from browsers import chromium_browser
from studies import StudyFolder

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def study(tmp_path):
    """An empty study, in a folder whose name would trip globbing, Hive partitioning or careless quoting."""
    return StudyFolder(tmp_path / "cohort=pilot [2] l'étude")


@pytest.fixture(scope="module")
def browser():
    with chromium_browser() as started:
        yield started
