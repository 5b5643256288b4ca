"""What the analyses of an `amyloid_trees` model share."""

from abc import ABC

import polars as pl
from pydantic import InstanceOf

from cohortex import FEWEST_PEOPLE, Analysis, Evaluated, Shown
from cohortex_amyloid_trees.draws import LARGEST_SHARE
from cohortex_amyloid_trees.model import Model
from cohortex_amyloid_trees.settings import TreeSettings


class AmyloidAnalysis(Analysis, ABC):
    order = 35

    settings: InstanceOf[TreeSettings]
    model: InstanceOf[Model]

    def evaluates_an_algorithm(self, people: Evaluated) -> bool:
        """Tell whether this is one algorithm's own evaluation, with enough positive and negative people."""
        return people.evaluation in self.model.algorithms and has_both_classes(people)

    def thresholds(self, people: Evaluated) -> list[float]:
        return sorted({self.settings.threshold, *people.thresholds})

    def written_draw_size(self, available: Shown | None) -> str:
        """Write the size of a draw, given the people available if they are too few for the size in the settings."""
        if available is None:
            return f"{self.settings.draw_size:,}"
        if available.people is None:
            return str(available)
        size = f"{int(LARGEST_SHARE * available.people):,}"
        return size if available.is_exact else f"about {size}"


def has_both_classes(people: Evaluated) -> bool:
    truth = people.truth
    return truth.dtype == pl.Boolean and min(truth.sum(), (~truth).sum()) >= FEWEST_PEOPLE
