import json

import polars as pl
import pytest

from shared import shared


@pytest.fixture(scope="session")
def table():
    """The simulated cohort that R was run on."""
    return pl.read_csv(shared("oracles/table.csv"), infer_schema_length=None)


@pytest.fixture(scope="session")
def expected():
    """What brms, loo, pROC and lm say about it."""
    return json.loads(shared("oracles/expected.json").read_text())
