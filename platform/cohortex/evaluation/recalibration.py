"""Recalibrate a score on a cohort's own labels, so that nobody's label helps to recalibrate their own score."""

import numpy as np
import polars as pl
from scipy.special import expit, logit

from cohortex.dictionary.output import Output
from cohortex.errors import ModelError
from cohortex.scoring.splits import FOLDS, fold_by_id
from cohortex.stats.inputs import Floats
from cohortex.stats.logistic import fit_logistic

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

    def predictor(rows: pl.DataFrame) -> Floats:
        score = rows["score"].to_numpy()
        return logit(np.clip(score, 1e-6, 1 - 1e-6)) if is_probability else score

    folds, labelled_folds = fold_by_id(scores["participant_id"]), fold_by_id(labelled["participant_id"])
    result = np.full(scores.height, np.nan)
    for fold in range(FOLDS):
        others = labelled.filter(labelled_folds != fold)
        truth = others["truth"].cast(float).to_numpy()
        if (min(truth.sum(), len(truth) - truth.sum()) if is_condition else len(truth) / 2) < _FEWEST:
            raise ModelError(
                f"{cohort} has too few labelled people to recalibrate on: it needs about 15 cases and 15 controls."
            )
        known, new = _designs(predictor(others), predictor(scores.filter(folds == fold)))
        cases, controls = known[truth == 1, 1], known[truth == 0, 1]
        if is_condition and (cases.min() >= controls.max() or cases.max() <= controls.min()):
            raise ModelError(
                f"The score separates the labelled people of {cohort} perfectly, so it cannot be recalibrated there."
            )
        if is_condition:
            fit = fit_logistic(known, truth, 1 - truth)
            if not fit.has_converged:
                raise ModelError(f"The score all but separates the people of {cohort}, so it cannot be recalibrated.")
            result[(folds == fold).to_numpy()] = expit(new @ fit.coefficients)
        else:
            result[(folds == fold).to_numpy()] = new @ np.linalg.lstsq(known, truth)[0]
    return pl.Series("score_recalibrated", result).fill_nan(None)


def _designs(known: Floats, new: Floats) -> list[Floats]:
    """Return for each an intercept, and the predictor in the SDs of the known."""
    return [np.column_stack([np.ones(len(each)), (each - known.mean()) / (known.std() or 1)]) for each in (known, new)]
