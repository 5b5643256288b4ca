"""The uncertainty analysis, which needs no other to have run."""

import numpy as np
import pytest
from scipy.stats import kruskal
from sklearn.metrics import roc_auc_score

from cohortex_analyses.uncertainty import Uncertainty
from evaluated import analysed, evaluated

random = np.random.default_rng(0)
SCORE = random.random(300)
TRUTH, SD = random.random(300) < SCORE, SCORE * (1 - SCORE) * random.uniform(0.5, 1, 300)
SINGLE_PASS = np.clip(SCORE + random.normal(0, 0.1, 300), 0, 1)
FURTHER = {"sd": SD, "score_without_dropout": SINGLE_PASS}


def people(truth=TRUTH, **fields):
    return evaluated({"score": SCORE, "truth": truth} | FURTHER, score_columns=FURTHER, **fields)


def test_tied_uncertainties_are_allowed_for():
    tied = SD.round(1)
    stored, _ = analysed(Uncertainty(), evaluated({"score": SCORE, "truth": TRUTH, "sd": tied}, score_columns=["sd"]))
    cells = [tied[(is_case == TRUTH) & (is_positive == (SCORE >= 0.5))] for is_case in (0, 1) for is_positive in (0, 1)]
    assert stored["metrics"].filter(metric="sd_kruskal_wallis")["value"].item() == pytest.approx(
        kruskal(*cells).statistic
    )


def test_the_sd_by_result_and_the_single_pass():
    stored, results = analysed(Uncertainty(), people())
    metrics = dict(stored["metrics"].select("metric", "value").rows())
    cells = [SD[(is_case == TRUTH) & (is_positive == (SCORE >= 0.5))] for is_case in (0, 1) for is_positive in (0, 1)]
    assert metrics["median_sd_fp"] == pytest.approx(np.median(cells[1]))
    assert metrics["sd_kruskal_wallis"] == pytest.approx(kruskal(*cells).statistic)
    p = stored["metrics"].filter(metric="sd_kruskal_wallis")["p"].item()
    assert p == pytest.approx(kruskal(*cells).pvalue, rel=1e-6, abs=0)
    gain = roc_auc_score(TRUTH, SCORE) - roc_auc_score(TRUTH, SINGLE_PASS)
    assert metrics["auc_gain_over_single_pass"] == pytest.approx(gain)
    assert results.curves("accuracy_by_certainty")[""].y[0] == pytest.approx(((SCORE >= 0.5) == TRUTH).mean())
    assert len(Uncertainty().section([results]).blocks[1].figure.axes) == 3


def test_without_a_reference_there_is_only_the_sd_along_the_score():
    stored, results = analysed(Uncertainty(), people([None] * 300))
    assert stored["metrics"].is_empty()
    assert len(Uncertainty().section([results]).blocks[0].figure.axes) == 1


def test_the_sd_belongs_to_the_scorers_own_score():
    assert not Uncertainty().applies(people(score_column="score_recalibrated"))
