import numpy as np
import pytest

import cohortex.stats as stats

SCORES = ["score", "score_tied", "score2"]


@pytest.mark.parametrize("score", SCORES)
def test_auc_matches_proc(table, expected, score):
    result, proc = stats.auc(table["truth"], table[score], interval="delong"), expected["roc"][score]
    assert (result.value, result.lower, result.upper) == pytest.approx(
        [proc["auc"], proc["ci_low"], proc["ci_high"]], abs=1e-9
    )


@pytest.mark.parametrize("score", SCORES)
def test_youden_point_matches_proc(table, expected, score):
    point, [proc] = stats.youden_point(table["truth"], table[score]), expected["roc"][score]["youden"]
    metrics = stats.threshold_metrics(table["truth"], table[score], point.threshold)
    for name in ("threshold", "sensitivity", "specificity"):
        assert getattr(point, name) == pytest.approx(proc[name], abs=1e-9)
    for name in ("sensitivity", "specificity", "ppv", "npv"):
        assert metrics[name].value == pytest.approx(proc[name], abs=1e-9)


@pytest.mark.parametrize("score", SCORES[:2])
def test_paired_test_matches_proc(table, expected, score):
    result = stats.delong_paired(table["truth"], table[score], table["score2"])
    proc = expected["roc"][f"paired_{score}_vs_score2"]
    assert (result.test.statistic, result.test.p) == pytest.approx([proc["statistic"], proc["p"]], rel=1e-9, abs=0)
    assert result.difference.value == pytest.approx(proc["auc1"] - proc["auc2"])


@pytest.mark.parametrize("score", SCORES[:2])
def test_unpaired_test_matches_proc(table, expected, score):
    women, men = table.filter(sex="F"), table.filter(sex="M")
    test = stats.delong_unpaired(women["truth"], women[score], men["truth"], men[score]).test
    proc = expected["roc"][f"unpaired_{score}_F_vs_M"]
    assert (test.statistic, test.p, test.df) == pytest.approx([proc["statistic"], proc["p"], proc["df"]], rel=1e-9)


def test_curve_takes_tied_scores_in_one_step():
    curve = stats.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
    assert curve.threshold.tolist() == [np.inf, 0.8, 0.4, 0.1]
    assert curve.sensitivity.tolist() == [0, 0.5, 1, 1]
    assert curve.false_positive_rate.tolist() == [0, 0, 0.5, 1]


def test_a_reversed_score_is_not_flipped():
    assert stats.auc([1, 1, 0, 0], [1, 3, 2, 4]).value == 0.25
    assert "chance" in stats.youden_point([1, 1, 0, 0], [1, 3, 2, 4]).reason


def test_equally_good_thresholds_give_the_most_sensitive():
    assert stats.youden_point([0, 1, 0, 1], [1, 2, 3, 4]).threshold == 1.5


def test_perfect_separation_has_no_symmetric_interval():
    assert stats.auc([0, 0, 1, 1], [1, 2, 3, 4], interval="delong") == stats.Estimate(1.0, None, None, 4)


@pytest.mark.parametrize(("truth", "cause"), [([0, 0, 0], "no cases"), ([1, 1, 1], "no controls")])
def test_one_class_is_not_estimated(truth, cause):
    score = [0.1, 0.5, 0.9]
    assert cause in stats.auc(truth, score).reason
    assert cause in stats.roc_curve(truth, score).reason
    assert cause in stats.youden_point(truth, score).reason
    assert cause in stats.delong_paired(truth, score, score).test.reason
    assert cause in stats.delong_unpaired(truth, score, [0, 1, 0], score).test.reason


def test_scores_that_rank_alike_cannot_be_tested():
    score = np.arange(6.0)
    assert "no variance" in stats.delong_paired([0, 1, 0, 1, 0, 1], score, 2 * score).test.reason
