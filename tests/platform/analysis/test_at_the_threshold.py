"""Someone whose score is exactly the threshold is positive, in every figure."""

import polars as pl
import pytest

from cohortex import Output, stats
from cohortex_analyses.calibration import Calibration
from cohortex_analyses.discrimination import Discrimination
from evaluated import analysed, evaluated

# Ten cases and five controls are at the threshold.
PEOPLE = {"score": [0.1] * 20 + [0.5] * 15 + [0.9] * 10, "truth": [False] * 25 + [True] * 20}


@pytest.mark.parametrize(("worse", "expected"), [("higher", [False, True, True]), ("lower", [True, True, False])])
def test_a_tie_is_positive_at_either_end(worse, expected):
    assert Output(worse=worse).is_positive(pl.Series([23, 24, 25]), 24).to_list() == expected


def test_the_statistics_count_a_tie_as_positive():
    found = stats.threshold_metrics(PEOPLE["truth"], PEOPLE["score"], 0.5)
    assert (found["sensitivity"].value, found["specificity"].value) == (1, 0.8)


def test_an_analysis_counts_a_tie_as_positive():
    _, results = analysed(Discrimination(), evaluated(PEOPLE))
    assert results.metric("ppv")["value"] == 20 / 25


def test_a_decision_curve_acts_on_a_tie_and_audits_the_same_people():
    people = evaluated(PEOPLE | {"score": [0.1] * 22 + [0.5] * 13 + [0.9] * 10})
    stored, results = analysed(Calibration(), people)
    at_half = stored["curves"].filter(figure="net_benefit", series="the score", x=0.5)
    assert at_half["y"].item() == pytest.approx((20 - 3) / 45)
    assert 0.5 not in results.curves("net_benefit")["the score"].x
