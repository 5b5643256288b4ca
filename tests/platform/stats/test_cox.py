"""Cox models and their absolute risks, against R, statsmodels and sums over every event time."""

import json

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from cohortex import stats


def cohort(people=600, seed=0):
    random = np.random.default_rng(seed)
    age, sex = random.normal(75, 6, people), random.choice(["F", "M"], people)
    onset = random.exponential(20 * np.exp(-0.1 * (age - 75)))
    death = random.exponential(15 * np.exp(-0.05 * (age - 75) - 0.5 * (sex == "M")))
    ends = np.array([random.uniform(2, 12, people), onset, death])
    return ends.min(axis=0), ends.argmin(axis=0), {"age": age, "sex": sex}


def test_it_gives_what_coxph_and_cox_zph_give_with_heavy_ties():
    row = np.arange(60)
    x, group, event = row * 5 % 11, row % 2, row % 4 != 3
    fit = stats.cause_specific_cox(1 + row * 7 % 13 + x // 4, event, {"x": x, "group": group}, [5]).onset
    assert [each.value for each in fit.coefficients.values()] == pytest.approx([-0.01315696054, -0.83319638567])
    assert [each.p for each in fit.coefficients.values()] == pytest.approx([0.767612739041, 0.009142987087])
    assert [each.statistic for each in fit.proportional_hazards.values()] == pytest.approx([12.0442595, 0.7055447])
    assert fit.proportional_hazards_overall.p == pytest.approx(0.0021892427203)


def test_a_hazard_ratio_is_that_of_statsmodels():
    time, event, people = cohort()
    time = np.ceil(time)
    expected = PHReg(time, np.column_stack([people["age"], people["sex"] == "M"]), event == 1, ties="efron").fit()
    ratio = stats.hazard_ratio(time, event == 1, people["age"], {"sex": people["sex"]})
    assert (np.log(ratio.value), ratio.se) == pytest.approx((expected.params[0], expected.bse[0]))
    assert np.log([ratio.lower, ratio.upper]) == pytest.approx(expected.conf_int()[0])


def test_the_pooled_hazards_give_the_sum_over_every_event_time():
    time, event, people = cohort()
    fit = stats.cause_specific_cox(time, event, people, [2, 8])
    design = np.column_stack([people["age"], people["sex"] == "M"])
    relative = [np.exp(design @ [each.value for each in cox.coefficients.values()]) for cox in (fit.onset, fit.death)]
    free, risk = np.ones(len(time)), np.zeros(len(time))
    for row in sorted(np.flatnonzero((event > 0) & (time <= 8)), key=time.__getitem__):
        of_cause = relative[event[row] - 1]
        hazard = of_cause / of_cause[time >= time[row]].sum()
        risk += free * hazard * (event[row] == 1)
        free *= 1 - hazard
    assert fit.model.predict(people)[:, 1] == pytest.approx(risk, abs=1e-5)


def test_the_saved_model_depends_on_no_time_and_does_not_grow_with_the_cohort():
    time, event, people = cohort(5000)
    state = stats.cause_specific_cox(time, event, people, [5]).model.to_dict()
    assert stats.cause_specific_cox(time**2 / 5, event, people, [5]).model.to_dict() == state
    assert len(json.dumps(state)) < 50_000
    time, event, people = cohort(150)
    (spans,) = stats.cause_specific_cox(time, event, people, [8]).model.spans
    assert len(spans) == ((event > 0) & (time <= 8)).sum() // 10


def test_risks_stay_in_order_and_within_bounds_far_outside_the_data():
    time, event, people = cohort()
    model = stats.cause_specific_cox(time, event, people, [5]).model
    ages = np.append(np.linspace(0, 300, 3000), 9999)
    risks = model.predict({"age": ages, "sex": ["F"] * len(ages)})[:, 0]
    assert (np.diff(risks) > -1e-9).all()
    assert (risks[0], risks[-1]) == pytest.approx((0, 1), abs=1e-3)


def test_someone_who_cannot_be_scored_has_no_risk():
    fit = stats.cause_specific_cox(*cohort(), [5])
    people = {"age": [70, None, 70, 70], "sex": ["M", "M", None, "other"]}
    assert np.isnan(fit.model.predict(people)[:, 0]).tolist() == [False, True, True, True]
    assert [bool(risk.reason) for (risk,) in fit.risks_with_intervals(people)] == [False, True, True, True]
    assert np.isnan(fit.model.predict({"age": [70], "sex": [None]})).all()
    assert fit.model.predict({"age": [], "sex": []}).shape == (0, 1)
    with pytest.raises(stats.StatsInputError, match="sex must hold text"):
        fit.model.predict({"age": [70], "sex": [1]})


def test_an_onset_is_spread_over_its_window_as_in_the_incidence():
    time, event, window = (np.repeat(values, [40, 160]) for values in ([1, 3], [1, 0], [2, 0]))
    fit = stats.cause_specific_cox(time, event, {"noise": np.arange(200) % 2}, [0.5, 2], window)
    assert fit.model.predict({"noise": [0]})[0] == pytest.approx([0.05, 0.2], rel=0.01)


def test_with_too_few_deaths_to_model_they_still_compete():
    time, event = np.repeat([1, 2, 3], [10, 30, 60]) + np.arange(100) // 2 / 1000, np.repeat([2, 1, 0], [10, 30, 60])
    fit = stats.cause_specific_cox(time, event, {"noise": np.arange(100) % 2}, [2.5])
    assert fit.death.reason == "too few events: fewer than 20"
    assert fit.model.predict({"noise": [0]})[0, 0] == pytest.approx(0.3, abs=0.003)


def test_what_cannot_be_fitted_has_a_reason():
    time, event, people = cohort()

    def reason(horizon=5, rows=slice(None), **more):
        predictors = {name: values[rows] for name, values in (people | more).items()}
        fit = stats.cause_specific_cox(time[rows], event[rows], predictors, [horizon])
        assert fit.model is None
        return fit.reason

    assert reason(rows=slice(30)) == reason(rows=slice(0)) == "too few events: fewer than 20"
    assert reason(horizon=20) == "fewer than 10 people were followed for 20 years"
    assert reason(horizon=1e-6) == "too few events: none by 1e-06 years"
    assert "months follows from the others" in reason(months=12 * people["age"])
    is_rare = (event != 1) & (np.arange(600) < 9)
    assert "separation: the events are all on one side of site=b" in reason(site=np.where(is_rare, "b", "a"))
    assert "separation: the events are all on one side of leak" in reason(leak=-time)
    never_dies = (event != 2) & (np.arange(600) < 60)
    assert reason(site=never_dies).startswith("in the model of death, separation")
    assert "too many categories" in reason(name=np.arange(600).astype(str))
