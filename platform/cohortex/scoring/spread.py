"""How far inputs lie from those that a model was trained on."""

from collections.abc import Sequence
from typing import Self

import polars as pl
from pydantic import BaseModel

from cohortex.presentation.formatting import FEWEST_PEOPLE

FAR = "far_from_training_data"
_FAR_BEYOND = 1.5


class Spread(BaseModel):
    """The mean and SD of each numeric input in training, and the distance that 99% of those people lay within."""

    moments: dict[str, tuple[float, float]] = {}
    usual_distance: float = 0.0

    @classmethod
    def of(cls, people: pl.DataFrame, inputs: Sequence[str]) -> Self:
        numbers = [
            column for column in people.select(inputs) if column.dtype.is_numeric() and column.count() >= FEWEST_PEOPLE
        ]
        spread = cls(moments={column.name: (column.mean(), column.std()) for column in numbers if column.std()})
        if spread.moments:
            spread.usual_distance = people.select(spread.distance().quantile(0.99, "linear")).item()
        return spread

    def distance(self) -> pl.Expr:
        """Return the root mean square of a row's z-scores."""
        return pl.mean_horizontal(z**2 for z in self.z_scores()).sqrt()

    def is_far(self) -> pl.Expr:
        return self.distance() > _FAR_BEYOND * self.usual_distance if self.moments else pl.lit(False)

    def z_scores(self) -> list[pl.Expr]:
        """Return each input, under its own name, in SDs from its mean in training."""
        return [(pl.col(name) - mean) / sd for name, (mean, sd) in self.moments.items()]
