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


def oasis_cohort(clinical=None):
    """Return a study file's entry for OASIS-1, or for a changed copy of its clinical table."""
    return f"""
    [cohorts.oasis]
    adapter = "table"
    path = '{clinical or shared("data/oasis1/oasis.csv")}'
    join = '{shared("data/oasis1/OASIS_FS_ASEG.csv")}'
    [cohorts.oasis.columns]
    participant_id = {{ column = ["ASEG", "Subject"], pattern = 'OAS1_\\d+' }}
    visit_id = {{ column = ["ASEG", "Subject"], pattern = 'MR(\\d)' }}
    sex = "Gender"
    diagnosis = {{ expr = "CASE WHEN CDR > 0 THEN 'dementia' ELSE 'unimpaired' END" }}
    etiv = "ICV"
    """
