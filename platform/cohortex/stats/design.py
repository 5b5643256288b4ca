"""Covariates as the columns of a regression, and the checks that every regression needs."""

from collections.abc import Mapping

import numpy as np

from cohortex.stats.estimate import NotEstimableError
from cohortex.stats.inputs import Column, Covariates, Floats, column, complete_rows, is_text

MOST_CATEGORIES = 60
# A column is taken to follow from others when they leave less than this share of its SD unexplained.
DEPENDENCE = 1e-5


def complete_with(covariates: Covariates | None, *columns: Column) -> tuple[list[Column], dict[str, Column]]:
    """Return the complete rows of the columns and of the covariates."""
    named = {name: column(name, values) for name, values in (covariates or {}).items()}
    kept = complete_rows(*columns, *named.values())
    return kept[: len(columns)], dict(zip(named, kept[len(columns) :], strict=True))


def expand(covariates: Mapping[str, Column]) -> dict[str, Floats]:
    """Return a column for each number and an indicator for each category but the first.

    A constant covariate, such as sex in a sample of women, needs no adjusting for and gives no column.
    """
    expanded = {}
    for name, values in covariates.items():
        if is_text(values):
            for level in categories(name, values)[1:]:
                expanded[f"covariate[{name}={level}]"] = (values == level).astype(np.float64)
        elif varies(values):
            expanded[f"covariate[{name}]"] = values
    return expanded


def ridge_penalties(design: Floats, penalty: float) -> Floats:
    """Return the penalty of each column of a design. The first is the intercept, which has none."""
    return np.where(np.arange(design.shape[1]) > 0, penalty, 0.0)


def categories(name: str, values: Column) -> Column:
    """Return the distinct values in order."""
    levels = np.unique(values)
    if len(levels) > MOST_CATEGORIES:
        raise NotEstimableError(f"{name} has too many categories: {len(levels)}, and the limit is {MOST_CATEGORIES}")
    return levels


def label(level: object) -> str:
    """Return a category as it would be typed: 2 and not 2.0."""
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def varies(values: Floats) -> bool:
    """Say whether the values differ by more than rounding error."""
    return len(values) > 0 and bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def require_variation(name: str, values: Floats) -> None:
    """Decline a constant column."""
    if not varies(values):
        raise NotEstimableError(f"the {name} is constant")


def require_independent(predictors: Mapping[str, Floats], outcome: Floats | None = None) -> None:
    """Decline predictors that are collinear, or that leave no residual in a continuous outcome."""
    matrix = np.array([*predictors.values(), *([] if outcome is None else [outcome])]).T
    matrix = matrix - matrix.mean(axis=0)
    lengths = np.linalg.norm(matrix, axis=0)
    dependent = np.abs(np.diag(np.linalg.qr(matrix, mode="r"))) <= DEPENDENCE * lengths
    if dependent[: len(predictors)].any():
        name = list(predictors)[dependent.argmax()]
        raise NotEstimableError(f"the predictors are collinear: {name} follows from the others")
    if dependent.any():
        raise NotEstimableError("the predictors give the outcome exactly, which leaves no variation to model")
