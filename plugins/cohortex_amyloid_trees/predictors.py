"""Turn variables into the numeric columns that trees divide."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

import cohortex
from cohortex_amyloid_trees.trees import Inputs

APOE = ("apoe4_carrier", "apoe4_count", "apoe_genotype")

DELAYED_RECALL = {"short_delay": "recall_short_delay_z", "long_delay": "recall_long_delay_z"}
"""The z-scores that the paper tries in place of immediate recall."""

Value = float | bool | str


def can_predict(variable: cohortex.Variable) -> bool:
    """Free text and identifiers are left out, since a model that kept their values could name a person."""
    return variable.kind in ("number", "integer", "boolean", "category")


class Predictor(BaseModel):
    """What a model remembers of one variable."""

    name: str
    label: str
    kind: Literal["number", "boolean", "category"]
    typical: Value
    """The median, or the commonest value."""
    seen: tuple[float, float] | None = None
    """The range of a number in training, widened to round values."""
    possible: tuple[float, float] | None = None
    is_whole: bool = False
    levels: tuple[str, ...] = ()
    """The categories seen in training."""

    @classmethod
    def learn(cls, values: pl.Series, variable: cohortex.Variable | None) -> Self:
        values, label = values.drop_nulls(), variable.meaning if variable else values.name
        if values.dtype.is_numeric():
            numbers = values.cast(pl.Float64).to_numpy()
            possible = None
            if variable:
                label += f", {variable.unit}" if variable.unit else ""
                steps = [float(category) for category in variable.categories]
                possible = (min(steps), max(steps)) if steps else variable.plausible
            is_whole, median = values.dtype.is_integer(), float(np.median(numbers))
            return cls(
                name=values.name,
                label=label,
                kind="number",
                typical=float(round(median) if is_whole else f"{median:.3g}"),
                seen=cohortex.rounded_range(numbers.min(), numbers.max()),
                possible=possible,
                is_whole=is_whole,
            )
        commonest = values.mode().sort()[0]
        if values.dtype == pl.Boolean:
            return cls(name=values.name, label=label, kind="boolean", typical=commonest)
        levels = tuple(values.cast(pl.String).unique().sort())
        return cls(name=values.name, label=label, kind="category", typical=commonest, levels=levels)

    @property
    def columns(self) -> list[pl.Expr]:
        """A number as it is, and an indicator for each category. One is enough for two categories."""
        if self.kind != "category":
            return [pl.col(self.name)]
        return [pl.col(self.name).cast(pl.String) == level for level in self.indicated]

    @property
    def indicated(self) -> tuple[str, ...]:
        """The categories that get an indicator column."""
        return self.levels[:1] if len(self.levels) == 2 else self.levels

    @property
    def span(self) -> tuple[float, float]:
        """The range to show. Models of cohortex 0.1.0 have the exact extremes in `seen`."""
        return cohortex.rounded_range(*(self.seen or (0, 1)))

    @property
    def is_usable(self) -> pl.Expr:
        if self.kind == "category":
            return pl.col(self.name).cast(pl.String).is_in(self.levels).fill_null(False)
        return pl.col(self.name).cast(pl.Float64).is_finite().fill_null(False)


def axes_of(predictors: Sequence[Predictor]) -> list[Predictor]:
    """Return the one or two predictors that a map of the probability varies: the first numbers."""
    return [each for each in predictors if each.seen and each.seen[0] < each.seen[1] and each.name not in APOE][:2]


def encode(rows: pl.DataFrame, predictors: Sequence[Predictor]) -> Inputs:
    columns = [column for predictor in predictors for column in predictor.columns]
    frame = rows.select(column.cast(pl.Float32).alias(str(index)) for index, column in enumerate(columns))
    return frame.to_numpy(order="c", writable=True)
