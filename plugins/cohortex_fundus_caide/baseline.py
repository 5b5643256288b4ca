"""The target from age and sex alone, against which to see what the photograph adds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

COLUMN = "age_sex_baseline"
_PEOPLE_A_KNOT = 40
_MOST_KNOTS = 24


@dataclass(frozen=True)
class Baseline:
    """A broken line in age, level beyond its ends, plus a step for men. A straight one would flatter photographs."""

    ages: list[float]
    values: list[float]
    male: float

    @classmethod
    def fit(cls, rows: pl.DataFrame, target: NDArray[np.float64]) -> Self | None:
        age, male = _inputs(rows)
        known = np.isfinite(age + male)
        if known.sum() < max(len(known) / 2, 10):
            return None
        age, male = age[known], male[known]
        count = int(np.clip(len(age) // _PEOPLE_A_KNOT, 2, _MOST_KNOTS))
        knots = np.unique(np.quantile(age, np.linspace(0.01, 0.99, count)).round())
        tents = [np.interp(age, knots, height) for height in np.eye(len(knots))]
        # Centred, the step is zero where everyone is of one sex.
        *values, step = np.linalg.lstsq(np.column_stack([*tents, male - male.mean()]), target[known])[0]
        return cls(knots.tolist(), (np.array(values) - step * male.mean()).tolist(), float(step))

    def predict(self, rows: pl.DataFrame) -> pl.Series:
        age, male = _inputs(rows)
        # `interp` passes no NaN on where there is a single knot.
        return pl.Series(COLUMN, np.interp(age, self.ages, self.values) + self.male * male + 0 * age).fill_nan(None)


def _inputs(rows: pl.DataFrame) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    age, male = rows.select("age", pl.col("sex") == "male").cast(pl.Float64).to_numpy().T
    return age, male
