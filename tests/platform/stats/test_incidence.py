"""The risk by a time, against R's survfit and against values worked out by hand."""

import json

import numpy as np
import polars as pl
import pytest

from cohortex import stats
from shared import shared


def assert_matches(people, expected):
    found = stats.cumulative_incidence(people["years"], people["status"], expected["at"])
    for part, name in (("value", "dementia"), ("lower", "dementia_lower"), ("upper", "dementia_upper")):
        assert [getattr(each, part) for each in found] == pytest.approx(expected[name], abs=1e-6)
    assert [each.se for each in found] == pytest.approx(expected["dementia_se"], rel=1e-6)
    censoring_deaths = stats.cumulative_risk(people["years"], people["status"] == 1, expected["at"])
    assert [each.value for each in censoring_deaths] == pytest.approx(expected["one_minus_km"], abs=1e-6)


@pytest.mark.parametrize("group", ["all", "F", "M"])
def test_it_agrees_with_r_where_onsets_deaths_and_censorings_tie(group):
    folder = shared("oracles/outcomes")
    people = pl.read_csv(folder / "survival.csv")
    expected = json.loads((folder / "expected.json").read_text())["survival"]["incidence"][group]
    assert_matches(people if group == "all" else people.filter(sex=group), expected)


def test_it_agrees_with_r_on_paquid():
    folder = shared("oracles/outcomes")
    assert_matches(pl.read_csv(folder / "paquid.csv"), json.loads((folder / "paquid.json").read_text())["incidence"])


def test_it_gives_the_baseline_of_paquid_as_distributed():
    people = pl.read_csv(shared("data/paquid/paquid_events.csv"), infer_schema_length=None)
    found = stats.cumulative_incidence(people["time"], people["status"], [3, 5, 10])
    assert [each.value for each in found] == pytest.approx([0.0287, 0.0514, 0.1483], abs=5e-5)


def test_with_nobody_lost_it_is_the_share_with_a_binomial_error():
    time, event = np.repeat([1, 2, 9], [40, 15, 25]), np.repeat([2, 1, 0], [40, 15, 25])
    before, by_five, too_late = stats.cumulative_incidence(time, event, [1.5, 5, 10])
    assert (before.value, before.lower) == (0, None)
    assert (by_five.value, by_five.se) == pytest.approx((15 / 80, (15 * 65 / 80**3) ** 0.5))
    assert (too_late.value, too_late.reason) == (None, "fewer than 5 people were followed so long")


def test_an_onset_is_spread_over_its_window_and_counts_as_one_person():
    time, event, window = (np.repeat(values, [20, 80]) for values in ([1, 2], [1, 0], [2, 0]))
    quarter, whole = stats.cumulative_incidence(time, event, [0.5, 2], window)
    assert (quarter.value, whole.value) == pytest.approx((0.05, 0.2))
    assert (quarter.se, whole.se) == pytest.approx((0.01, 0.04))


def test_no_rows_give_a_reason_and_an_unknown_code_an_error():
    assert stats.cumulative_incidence([], [], [1])[0].value is None
    with pytest.raises(stats.StatsInputError, match="0 \\(censored\\)"):
        stats.cumulative_incidence([1, 2], [1, 3], [1])
