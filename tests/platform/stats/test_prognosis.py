"""A score at a horizon, against values worked out by hand, pair by pair, or by the jackknife."""

import numpy as np
import pytest

from cohortex import stats

# Six kinds of people, 20 of each. Those lost at 2 years are a quarter of all who were still free then.
TIME, EVENT, RISK = (
    np.repeat(values, 20) for values in ([1, 1.5, 2, 3, 9, 9], [1, 2, 0, 1, 0, 0], [0.8, 0.4, 0.5, 0.4, 0.6, 0.1])
)


def cohort(people=150, seed=0):
    """Return times, events and risks, with ties in each and between the kinds of event."""
    random = np.random.default_rng(seed)
    risk = random.integers(1, 10, people) / 12
    ends = np.ceil([random.uniform(0, 14, people), random.exponential(4 / risk), random.exponential(15, people)])
    return ends.min(axis=0), (ends + random.random(ends.shape) / 2).argmin(axis=0), risk


def test_a_worked_example():
    # The cases weigh 1 and 4/3. The dead weigh 1, and the two kinds of survivor 4/3 each.
    wins = 1 * (1 + 4 / 3 + 4 / 3) + 4 / 3 * (0.5 * 1 + 4 / 3)
    assert stats.auc_by_time(TIME, EVENT, RISK, [5])[0].value == pytest.approx(wins / (7 / 3 * 11 / 3))

    brier, incidence = (0.2**2 + 0.4**2 + 4 / 3 * (0.6**2 + 0.6**2 + 0.1**2)) / 6, 7 / 18
    error = stats.prediction_error(TIME, EVENT, RISK, 5)
    assert (error.brier.value, error.null.value) == pytest.approx((brier, incidence * (1 - incidence)))
    assert error.ipa.value == pytest.approx(1 - brier / error.null.value)

    calibration = stats.risk_calibration(TIME, EVENT, RISK, 5, bins=2)
    assert calibration.observed_over_expected.value == pytest.approx(incidence / RISK.mean())
    assert [each.score for each in calibration.curve] == pytest.approx([0.3, 1.9 / 3])
    assert [each.outcome.value for each in calibration.curve] == pytest.approx([1 / 3, 1 / 3])

    curve = stats.net_benefit(TIME, EVENT, RISK, 5, thresholds=[0.4, 0.5, 0.9])
    assert curve.net_benefit == pytest.approx([(7 / 3 - 2 / 3 * 7 / 3) / 6, (1 - 4 / 3) / 6, 0])
    assert curve.treat_all[1] == pytest.approx(2 * incidence - 1)


@pytest.mark.parametrize(
    "figure",
    [
        lambda *columns: stats.auc_by_time(*columns[:3], [5], columns[3])[0],
        lambda *columns: stats.prediction_error(*columns[:3], 5, columns[3]).brier,
        lambda *columns: stats.prediction_error(*columns[:3], 5, columns[3]).ipa,
        lambda *columns: stats.auc_contrast(*columns[:3], columns[2] > 0.4, 5, columns[3]).difference,
        lambda *columns: stats.c_index(*columns[:3]),
    ],
)
def test_the_error_is_the_jackknifes(figure):
    time, event, risk = cohort()
    columns = time, event, risk, 2.0 * (event == 1)
    without_each = [figure(*(np.delete(each, row) for each in columns)).value for row in range(len(time))]
    assert figure(*columns).se == pytest.approx(np.std(without_each) * (len(time) - 1) ** 0.5, rel=0.03)


def test_with_windows_the_weights_give_the_cumulative_incidence():
    time, event, risk = cohort()
    window = 2.0 * (event == 1)
    (incidence,) = stats.cumulative_incidence(time, event, [4.5], window)
    everyone = stats.net_benefit(time, event, risk, 4.5, window, thresholds=[0])
    assert everyone.net_benefit[0] == pytest.approx(incidence.value)
    assert everyone.se[0] == pytest.approx(incidence.se * (150 / 149) ** 0.5)


@pytest.mark.parametrize("last_day", [5, 8])
def test_with_nobody_lost_it_is_the_plain_auc_even_if_the_study_ends_at_the_horizon(last_day):
    time, event, risk = cohort()
    is_case = (event == 1) & (time <= 5)
    (area,) = stats.auc_by_time(np.where(is_case, time, last_day), is_case, risk, [5])
    plain = stats.auc(is_case, risk)
    assert area.value == pytest.approx(plain.value)
    assert (area.lower, area.upper) == pytest.approx((plain.lower, plain.upper), abs=0.002)


@pytest.mark.parametrize(("death_competes", "horizon"), [(True, None), (False, None), (True, 4)])
def test_concordance_counts_every_pair(death_competes, horizon):
    time, event, risk = cohort()
    is_case = (event == 1) & (time <= (horizon or np.inf))
    is_later = (time > time[:, None]) | ((time == time[:, None]) & ~is_case) | (death_competes & (event == 2))
    expected = np.mean((1 + np.sign(risk[:, None] - risk))[is_case[:, None] & is_later]) / 2
    assert stats.c_index(time, event, risk, horizon, death_competes=death_competes).value == pytest.approx(expected)


def test_constant_perfect_and_identical_scores():
    (constant,) = stats.auc_by_time(TIME, EVENT, np.ones(120), [5])
    assert (constant.value, constant.lower) == (0.5, None)
    (perfect,) = stats.auc_by_time(TIME, EVENT, EVENT == 1, [5])
    assert 0.8 < perfect.lower < perfect.value == 1
    assert stats.prediction_error(TIME, EVENT, EVENT == 1, 5).ipa.value == 1
    difference = stats.auc_contrast(TIME, EVENT, RISK, 10 * RISK, 5).difference
    assert (difference.value, difference.p) == (0, None)


@pytest.mark.parametrize(
    ("horizon", "reason"),
    [(0.5, "too few events: fewer than 20 by 0.5 years"), (10, "fewer than 10 people were followed for 10 years")],
)
def test_a_horizon_that_the_follow_up_does_not_support_has_a_reason(horizon, reason):
    assert stats.unsupported_horizon(TIME, EVENT, horizon) == reason
    assert {each.reason for each in every_figure(TIME, EVENT, RISK, horizon)} == {reason}


def every_figure(time, event, risk, horizon):
    return [
        *stats.auc_by_time(time, event, risk, [horizon]),
        stats.c_index(time, event, risk, horizon),
        stats.prediction_error(time, event, risk, horizon).ipa,
        stats.brier_contrast(time, event, risk, risk, horizon).first,
        stats.risk_calibration(time, event, risk, horizon).observed_over_expected,
        stats.net_benefit(time, event, risk, horizon),
    ]


def test_without_rows_or_with_a_score_that_is_no_risk_there_is_a_reason():
    assert all(each.reason for each in every_figure(TIME, EVENT, np.full(120, np.nan), 5))
    assert [bool(each.reason) for each in every_figure(TIME, EVENT, 100 * RISK, 5)] == [False] * 2 + [True] * 4


def test_round_horizons_stop_where_most_people_are_lost():
    assert stats.round_horizons(TIME, EVENT) == [2, 3, 5]
    assert stats.round_horizons(TIME, EVENT, most=9) == [1, 2, 3, 5]
    time, event = np.append(TIME, np.full(400, 2.5)), np.append(EVENT, np.zeros(400))
    assert stats.unsupported_horizon(time, event, 5) is None
    assert stats.round_horizons(time, event) == [1, 2]
    assert stats.round_horizons([], []) == []


@pytest.mark.parametrize(("time", "event", "horizon"), [(-TIME, EVENT, 5), (TIME, EVENT + 1, 5), (TIME, EVENT, 0)])
def test_the_wrong_kind_of_argument_is_refused(time, event, horizon):
    with pytest.raises(stats.StatsInputError):
        stats.auc_by_time(time, event, RISK, [horizon])
