"""The page that sets the cohorts side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from cohortex.dictionary import Dictionary
from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.disclosure.control import Disclosure, Shown
from cohortex.evaluation.profile import PERCENTILES, Profile
from cohortex.presentation.formatting import FEWEST_PEOPLE
from cohortex.presentation.sections import DataTable
from cohortex.reports.pages import render

_BRAIN_SHOWN = ("volume_hippocampus_lh", "thickness_entorhinal_lh", "volume_entorhinal_lh")


@dataclass(frozen=True)
class Harmonised:
    name: str
    simulated: bool
    notes: list[str]
    profile: Profile
    origins: dict[str, list[str]]
    disclosure: Disclosure

    @property
    def people(self) -> Shown:
        return self.disclosure.count(self.profile.sizes["participants"])

    def having(self, variable: str) -> Shown:
        return self.disclosure.count(self.profile.coverage.get(variable, 0))

    def coverage(self, variable: str) -> str:
        """Write the share of people who have a variable or, where the published counts give none, their number."""
        if variable not in self.profile.coverage:
            return ""
        if self.profile.coverage[variable] == self.profile.sizes["participants"]:
            return "100%"
        having = self.having(variable)
        return having.percent_of(self.people) or f"{having} people"

    def shade(self, variable: str) -> float:
        """Return how dark to draw a variable's coverage. It follows from the published counts alone."""
        having, people = self.having(variable).people, self.people.people
        return round(min(having / people, 1), 1) if having and people else 0

    @property
    def by_diagnosis(self) -> DataTable:
        return self.profile.by_diagnosis.table(self.name, self.disclosure)

    @property
    def brain_features(self) -> int:
        return sum(name in self.profile.coverage for name in BRAIN_FEATURES)


def harmonisation_page(cohorts: Sequence[Harmonised], dictionary: Dictionary, smallest_count: int) -> str:
    # With this many people, those beyond the outer percentiles are no small count.
    fewest_values = round(max(smallest_count, FEWEST_PEOPLE) / PERCENTILES[0])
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
        if (boxes := _boxes(variable.name, cohorts, fewest_values)) and (len(boxes) > 1 or len(cohorts) == 1)
    }
    return render(
        "harmonisation.html",
        smallest_count,
        cohorts=cohorts,
        fewest_values=fewest_values,
        variables=variables,
        distributions=distributions,
        simulated=any(cohort.simulated for cohort in cohorts),
    )


def _boxes(name: str, cohorts: Sequence[Harmonised], fewest_values: int) -> dict[str, dict[str, list[float]]]:
    """Return each cohort's percentiles, and where they lie on an axis from 0 to 100 that all the cohorts share."""
    values = {
        cohort.name: cohort.profile.percentiles[name]
        for cohort in cohorts
        if name in cohort.profile.percentiles and (cohort.having(name).people or 0) >= fewest_values
    }
    if not values:
        return {}
    least, greatest = min(row[0] for row in values.values()), max(row[-1] for row in values.values())
    return {
        cohort: {"values": row, "places": [2 + 96 * (value - least) / (greatest - least or 1) for value in row]}
        for cohort, row in values.items()
    }
