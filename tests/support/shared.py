"""Open data and oracles that live beside the checkout, never in it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("COHORTEX_SHARED", ROOT.parent / "shared"))


def shared(relative):
    """Return a path under the shared folder, or skip the test where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs {relative} in {SHARED} (set COHORTEX_SHARED to look elsewhere)")
    return path
