"""Who could be invited to a prevention trial."""

from collections.abc import Collection

import polars as pl

from cohortex.store.database import fetch
from cohortex.study import StudyFile

_CANDIDATES = """
WITH latest AS (
    SELECT cohort, participant_id, arg_max(diagnosis, visit_number) AS latest_diagnosis
    FROM visits GROUP BY ALL
    HAVING NOT bool_or(COALESCE(diagnosis = 'dementia', false) OR COALESCE(reports_dementia, false))
)
SELECT cohort, participant_id, model, visit_id, date, age, sex, latest_diagnosis, score, sd, role, flags
FROM scores
JOIN visits USING (cohort, participant_id, visit_id)
JOIN participants USING (cohort, participant_id)
JOIN latest USING (cohort, participant_id)
WHERE score IS NOT NULL AND COALESCE(dementia_date, death_date, lost_to_follow_up_date) IS NULL
QUALIFY visit_number = max(visit_number) OVER (PARTITION BY cohort, participant_id, model)
ORDER BY model, cohort, score DESC, participant_id
"""


def eligible(
    study: StudyFile, cohorts: Collection[str], models: Collection[str], threshold: float | None
) -> pl.DataFrame:
    """Return the people whose latest score reaches the threshold, and who have no record of dementia, death or loss."""
    study.require(cohorts, models)
    thresholds = {
        name: study.models[name].scorer.threshold if threshold is None else threshold for name in models or study.models
    }
    least = pl.col("model").replace_strict(thresholds, default=None, return_dtype=pl.Float64)
    return fetch(study.folder, _CANDIDATES).filter(
        pl.col("score") >= least, pl.col("cohort").is_in(list(cohorts or study.cohorts))
    )
