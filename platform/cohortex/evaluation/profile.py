"""What the harmonisation report says of one cohort."""

import polars as pl
from pydantic import BaseModel

from cohortex.dictionary import Dictionary
from cohortex.evaluation.describe import CHARACTERISTICS, Description, describe
from cohortex.formatting import SMALLEST_COUNT

PERCENTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
# With this many people, the outer percentiles have several beyond them and are nobody's extreme value.
_FEWEST_FOR_PERCENTILES = 10 * SMALLEST_COUNT


class FindingCount(BaseModel):
    reason: str
    variables: list[str]
    count: int


class Profile(BaseModel):
    people: int
    coverage: dict[str, int]
    """The people who have each variable at least once."""
    by_diagnosis: Description
    percentiles: dict[str, list[float]]
    findings: list[FindingCount]


def profile(tables: dict[str, pl.DataFrame], dictionary: Dictionary) -> Profile:
    coverage: dict[str, int] = {}
    percentiles: dict[str, list[float]] = {}
    for name in reversed(dictionary.tables):
        table = tables[name]
        variables = [column for column in table.columns if column in dictionary and column != "participant_id"]
        first = table.group_by("participant_id").agg(pl.col(variables).first(ignore_nulls=True)).select(variables)
        coverage |= {column.name: column.count() for column in first if column.count()}
        percentiles |= {
            column.name: column.cast(float).quantile(list(PERCENTILES), "linear")  # type: ignore[misc]
            for column in first
            if column.dtype.is_float() and column.count() >= _FEWEST_FOR_PERCENTILES
        }

    first_visits = (
        tables["visits"].filter(pl.col("visit_number") == 1).join(tables["participants"], on="participant_id")
    )
    stage = first_visits.get_column("diagnosis", default=pl.Series([None] * first_visits.height, dtype=pl.String))
    groups = {str(name): first_visits.filter(stage == name) for name in dictionary["diagnosis"].categories}
    described = [dictionary[name] for name in CHARACTERISTICS if name in first_visits.columns and name != "diagnosis"]
    found = (
        tables["findings"]
        .group_by("reason")
        .agg(variables=pl.col("variable").drop_nulls().unique().sort(), count=pl.len())
    )
    return Profile(
        people=tables["participants"].height,
        coverage=coverage,
        by_diagnosis=describe(groups | {"no diagnosis": first_visits.filter(stage.is_null())}, described),
        percentiles=percentiles,
        findings=[FindingCount(**row) for row in found.sort("count", "reason", descending=[True, False]).to_dicts()],
    )
