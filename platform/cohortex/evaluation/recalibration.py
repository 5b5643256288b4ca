"""Recalibrate a score on a cohort's own labels, so that nobody's label helps to recalibrate their own score."""

import warnings

import numpy as np
import polars as pl
import statsmodels.api as sm
from numpy.typing import NDArray
from scipy.special import logit

from cohortex.dictionary.output import Output
from cohortex.errors import ModelError
from cohortex.scoring.splits import FOLDS, fold_by_id

_FEWEST = 10


def recalibrated(scores: pl.DataFrame, labelled: pl.DataFrame, output: Output, cohort: str) -> pl.Series:
    """Return each row's score after a logistic (or, for a numeric truth, linear) fit on the people of the other folds.

    Parameters
    ----------
    scores : DataFrame
        `participant_id` and `score`.
    labelled : DataFrame
        A row a person, with `participant_id`, `score` and `truth`.
    output : Output
        What the score is. A probability is refitted on its logit.
    """
    is_condition = labelled["truth"].dtype == pl.Boolean
    is_probability = is_condition and output.is_probability

    def design(rows: pl.DataFrame) -> NDArray[np.float64]:
        score = rows["score"].to_numpy()
        return np.column_stack(
            [np.ones(len(score)), logit(np.clip(score, 1e-6, 1 - 1e-6)) if is_probability else score]
        )

    folds, labelled_folds = fold_by_id(scores["participant_id"]), fold_by_id(labelled["participant_id"])
    result = np.full(scores.height, np.nan)
    for fold in range(FOLDS):
        others = labelled.filter(labelled_folds != fold)
        truth = others["truth"].cast(float).to_numpy()
        if (min(truth.sum(), len(truth) - truth.sum()) if is_condition else len(truth) / 2) < _FEWEST:
            raise ModelError(
                f"{cohort} has too few labelled people to recalibrate on: it needs about 15 cases and 15 controls."
            )
        cases, controls = others["score"].filter(truth == 1), others["score"].filter(truth == 0)
        if is_condition and (
            np.min(cases.to_numpy()) >= np.max(controls.to_numpy())
            or np.max(cases.to_numpy()) <= np.min(controls.to_numpy())
        ):
            raise ModelError(
                f"The score separates the labelled people of {cohort} perfectly, so it cannot be recalibrated there."
            )
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            fit = sm.GLM(truth, design(others), sm.families.Binomial() if is_condition else None).fit()
            result[(folds == fold).to_numpy()] = fit.predict(design(scores.filter(folds == fold)))
    return pl.Series("score_recalibrated", result).fill_nan(None)
