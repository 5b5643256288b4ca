"""What training leaves: an ensemble for each algorithm, and what they were trained on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cohortex
from cohortex_amyloid_trees.algorithm import Algorithm
from cohortex_amyloid_trees.predictors import Predictor


@dataclass(frozen=True)
class Model:
    algorithms: dict[str, Algorithm]
    """Those that could be trained, by name. The last has the most predictors, and scores everyone who has them."""
    mix: dict[str, float]
    """The weight of each stratum in the training draws."""
    recall_norms: list[str]
    """The norms behind the training sample's recall z-scores, the commonest first."""

    @property
    def predictors(self) -> list[Predictor]:
        return list(self.algorithms.values())[-1].predictors

    def save(self, folder: Path) -> None:
        arrays = {key: array for name, each in self.algorithms.items() for key, array in each.arrays(name).items()}
        facts = {name: each.facts.model_dump(mode="json") for name, each in self.algorithms.items()}
        cohortex.save_arrays(folder, arrays, algorithms=facts, mix=self.mix, recall_norms=self.recall_norms)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = cohortex.load_arrays(folder)
        algorithms = {name: Algorithm.from_arrays(name, arrays, each) for name, each in facts["algorithms"].items()}
        return cls(algorithms, facts["mix"], facts["recall_norms"])
