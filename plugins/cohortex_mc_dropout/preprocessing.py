"""From regional measures to the network's inputs, with everything learnt on training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Keeps the covariance invertible where there are more features than people.
_LEAST_SHRINKAGE = 1e-3


def confounds(rows: pl.DataFrame) -> Floats:
    """Return a constant, age, sex and eTIV, in units of like size. Thickness alone needs only the first two."""
    columns = [pl.lit(1.0), pl.col("age") / 100]
    if "etiv" in rows.columns:
        columns += [(pl.col("sex") == "male").cast(pl.Float64), pl.col("etiv") / 1e6]
    return rows.select(column.alias(str(index)) for index, column in enumerate(columns)).to_numpy()


def shrunk_covariance(centred: Floats) -> Floats:
    """Return the covariance of the columns, shrunk towards a multiple of the identity (Ledoit and Wolf, 2004)."""
    people, features = centred.shape
    sample = centred.T @ centred / people
    target = np.trace(sample) / features * np.eye(features)
    distance = np.sum((sample - target) ** 2)
    noise = (np.mean(np.sum(centred**2, axis=1) ** 2) - np.sum(sample**2)) / people
    shrinkage = np.clip(noise / distance, _LEAST_SHRINKAGE, 1) if distance else 1
    return np.asarray(sample + shrinkage * (target - sample))


@dataclass(frozen=True)
class Preprocessing:
    """Regresses the confounds out of each feature, scales what is left, and predicts a missing one from the others."""

    coefficients: Floats
    """A row for each confound and a column for each feature. Thickness has zeros for sex and eTIV."""
    scale: Floats
    precision: Floats
    """The inverse covariance of the standardised residuals."""

    @classmethod
    def fit(cls, rows: pl.DataFrame, features: Sequence[str]) -> Self:
        design, values = confounds(rows), rows.select(features).to_numpy()
        coefficients = np.zeros((design.shape[1], len(features)))
        for index, feature in enumerate(features):
            known = ~np.isnan(values[:, index])
            used = design[known, : 2 if feature.startswith("thickness") else None]
            # A confound that never varies, such as sex in a study of women, takes no part.
            varies = np.flatnonzero(np.r_[True, np.ptp(used[:, 1:], axis=0) > 0])
            coefficients[varies, index] = np.linalg.lstsq(used[:, varies], values[known, index])[0]

        residuals = values - design @ coefficients
        spread = np.nanstd(residuals, axis=0)
        scale = np.where(spread > 1e-9 * np.nanmean(values, axis=0), spread, np.inf)
        covariance = shrunk_covariance(np.nan_to_num(residuals / scale))
        return cls(coefficients, scale, np.linalg.pinv(covariance, hermitian=True).astype(np.float64))

    def apply(self, rows: pl.DataFrame, features: Sequence[str]) -> Floats:
        """Return the standardised residuals, a row a person."""
        measures = rows.select(features)
        inputs = self.coefficients.T @ confounds(rows).T
        np.subtract(measures.to_numpy().T, inputs, out=inputs)
        inputs /= self.scale[:, None]
        if any(column.has_nulls() for column in measures):
            self._impute(inputs.T)
        return inputs.T

    def _impute(self, inputs: Floats) -> None:
        """Replace each gap, in place, by its expectation given the same person's other features."""
        missing = np.isnan(inputs)
        incomplete = np.flatnonzero(missing.any(axis=1))
        patterns = np.packbits(missing[incomplete], axis=1)
        order = np.lexsort(patterns.T)
        changes = np.flatnonzero(np.diff(patterns[order], axis=0).any(axis=1)) + 1
        inputs[missing] = 0
        for people in np.split(incomplete[order], changes):
            gaps = missing[people[0]]
            weights = -np.linalg.solve(self.precision[np.ix_(gaps, gaps)], self.precision[gaps])
            inputs[np.ix_(people, gaps)] = inputs[people] @ weights.T
