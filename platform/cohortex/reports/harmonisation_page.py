"""The page that sets the cohorts side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from cohortex.dictionary import Dictionary
from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.evaluation.profile import Profile
from cohortex.reports.pages import render
from cohortex.reports.people import description_table
from cohortex.sections import DataTable

_BRAIN_SHOWN = ("volume_hippocampus_lh", "thickness_entorhinal_lh", "volume_entorhinal_lh")


@dataclass(frozen=True)
class Harmonised:
    name: str
    simulated: bool
    notes: list[str]
    profile: Profile
    origins: dict[str, list[str]]

    @property
    def by_diagnosis(self) -> DataTable:
        return description_table(self.name, self.profile.by_diagnosis)

    @property
    def brain_features(self) -> int:
        return sum(name in self.profile.coverage for name in BRAIN_FEATURES)


def harmonisation_page(cohorts: Sequence[Harmonised], dictionary: Dictionary) -> str:
    variables = [
        variable
        for name, variable in dictionary.items()
        if any(name in cohort.profile.coverage for cohort in cohorts)
        and name not in ("visit_id", *dictionary.record_ids)
        and (name not in BRAIN_FEATURES or name in _BRAIN_SHOWN)
    ]
    distributions = {
        variable.label: boxes
        for variable in variables
        if (boxes := _boxes(variable.name, cohorts)) and (len(boxes) > 1 or len(cohorts) == 1)
    }
    return render(
        "harmonisation.html",
        cohorts=cohorts,
        variables=variables,
        distributions=distributions,
        simulated=any(cohort.simulated for cohort in cohorts),
    )


def _boxes(name: str, cohorts: Sequence[Harmonised]) -> dict[str, dict[str, list[float]]]:
    """Return each cohort's percentiles, and where they lie on an axis from 0 to 100 that all the cohorts share."""
    values = {cohort.name: cohort.profile.percentiles[name] for cohort in cohorts if name in cohort.profile.percentiles}
    if not values:
        return {}
    least, greatest = min(row[0] for row in values.values()), max(row[-1] for row in values.values())
    return {
        cohort: {"values": row, "places": [2 + 96 * (value - least) / (greatest - least or 1) for value in row]}
        for cohort, row in values.items()
    }
