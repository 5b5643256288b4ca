"""A Dagster project with a cohortex study between a download and a query.

Start it in this folder with `dagster dev -f definitions.py`.
"""

from pathlib import Path

import dagster as dg

import cohortex
from cohortex_assets import study_assets

STUDY = Path(__file__).parent / "memory"
COLUMNS = ("age", "sex", "education_years", "systolic_mmhg", "bmi", "cholesterol_mmol_l", "physically_inactive")


@dg.asset(description="Stands in for a download from a clinic's system. Everyone in it is simulated.")
def clinic_export() -> None:
    first_visits = cohortex.Population().draw(300, seed=0).filter(visit=0)
    (STUDY / "raw").mkdir(exist_ok=True)
    first_visits.select(*COLUMNS, participant_id="person").write_csv(STUDY / "raw" / "clinic.csv")


@dg.asset(deps=[dg.AssetKey(["memory", "scores", "caide", "clinic"])], kinds={"sql"})
def high_risk_share() -> dg.MaterializeResult[None]:
    """The share of people with a CAIDE score of 10 or more."""
    query = "SELECT count(score), avg((score >= 10)::INTEGER) FROM scores WHERE model = 'caide' AND cohort = 'clinic'"
    with cohortex.connect(STUDY) as store:
        [(people, share)] = store.sql(query).fetchall()
    return dg.MaterializeResult(metadata={"people": people, "share": share})


defs = dg.Definitions.merge(
    dg.Definitions(
        assets=[clinic_export, high_risk_share],
        jobs=[
            dg.define_asset_job("in_one_process", executor_def=dg.in_process_executor),
            dg.define_asset_job("in_parallel", executor_def=dg.multiprocess_executor),
        ],
    ),
    study_assets(STUDY, key_prefix="memory", deps={"clinic": [clinic_export]}),
)
