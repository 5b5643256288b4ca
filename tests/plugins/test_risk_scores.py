"""UKBDRS, LIBRA and BDSI, against worked examples and on both sides of each boundary."""

import polars as pl
import pytest
from pydantic import ValidationError

import cohortex.testing
from cohortex import Output
from cohortex_risk_scores.bdsi import Bdsi
from cohortex_risk_scores.libra import Libra
from cohortex_risk_scores.ukbdrs import Ukbdrs
from cohortex_ukb.adapter import UkbAdapter

UKBDRS_CONDITIONS = ("parental_dementia", "diabetes", "depression", "stroke", "hypertension", "high_cholesterol", "lives_alone")  # fmt: skip
LIBRA_POINTS = {"high_cognitive_activity": -3.2, "healthy_diet": -1.7, "low_or_moderate_alcohol": -1.0, "coronary_heart_disease": 1.0, "physically_inactive": 1.1, "kidney_disease": 1.1, "diabetes": 1.3, "high_cholesterol": 1.4, "current_smoker": 1.5, "hypertension": 1.6, "depression": 2.1}  # fmt: skip
BDSI_CONDITIONS = ("diabetes", "stroke", "needs_help_money_or_medication", "depressive_symptoms")
WELL = {"age": 65.0, "sex": "female", "education_years": 14.0, "townsend_index": -2.0, "bmi": 24.0}
WELL |= dict.fromkeys((*UKBDRS_CONDITIONS, *LIBRA_POINTS, *BDSI_CONDITIONS, "tia", "apoe4_carrier"), False)


def scored(scorer, *conditions, **changes):
    rows = pl.DataFrame([WELL | dict.fromkeys(conditions, True) | changes], pl.DataFrame([WELL]).schema)
    return scorer.predict(rows.select(*scorer.required(), *scorer.optional())).row(0, named=True)


@pytest.mark.parametrize(
    ("conditions", "person", "percents"),
    [
        (("diabetes", "depression", "hypertension"), {"age": 60}, [2.85919, 1.92836, 5.84410]),
        (UKBDRS_CONDITIONS, {"age": 70, "sex": "male", "education_years": 10, "townsend_index": 3}, [68.04759, 48.57908, 87.21555]),
    ],
)  # fmt: skip
def test_ukbdrs_gives_the_worked_risks(conditions, person, percents):
    risks = [
        scored(Ukbdrs(apoe=apoe), *conditions, **person, apoe4_carrier=carrier)["score"]
        for apoe, carrier in ((False, None), (True, False), (True, True))
    ]
    assert [100 * risk for risk in risks] == pytest.approx(percents, abs=5e-6)


def test_ukbdrs_counts_deprivation_over_its_boundary_and_a_stroke_or_tia_once():
    assert [scored(Ukbdrs(), townsend_index=index)["points_deprivation"] for index in (0.758, 0.7581)] == [0, 0.228]
    histories = [(False, None), (False, True), (True, None), (True, True)]
    points = [scored(Ukbdrs(), stroke=stroke, tia=tia)["points_stroke"] for stroke, tia in histories]
    assert points == [0, 0.655, 0.655, 0.655]


@pytest.mark.parametrize(("scorer", "youngest", "oldest"), [(Ukbdrs(), 50, 73), (Bdsi(), 65, 79)])
def test_other_ages_get_a_reason_and_no_score(scorer, youngest, oldest):
    rows = [scored(scorer, age=age) for age in (youngest - 0.01, youngest, oldest + 0.99, oldest + 1)]
    outside = f"outside the ages of {youngest} to {oldest}"
    assert [row["reason"] for row in rows] == [outside, None, None, outside]
    assert [row["score"] is None for row in rows] == [True, False, False, True]


def test_libra_gives_the_worked_totals():
    assert {name: scored(Libra(), name)["score"] for name in LIBRA_POINTS} == LIBRA_POINTS
    assert scored(Libra(), "hypertension", "diabetes", bmi=31)["score"] == 4.5
    assert scored(Libra(), *LIBRA_POINTS, bmi=31)["score"] == 6.8
    assert [scored(Libra(), bmi=bmi)["score"] for bmi in (29.99, 30 - 1e-12, 30)] == [0, 1.6, 1.6]


def test_libra_leaves_a_factor_out_for_everyone_or_for_nobody():
    assert scored(Libra(), healthy_diet=None)["score"] is None
    partial = Libra(without=["diet"])
    assert [scored(partial, "diabetes", healthy_diet=diet)["score"] for diet in (True, None)] == [1.3, 1.3]
    assert partial.describe().endswith("not the full index's: Healthy diet.")
    with pytest.raises(ValidationError, match="no factor 'sleep'"):
        Libra(without=["sleep"])


def test_bdsi_gives_the_worked_totals():
    assert scored(Bdsi(), "diabetes", age=72, education_years=10)["score"] == 19
    assert scored(Bdsi(), "diabetes", "depressive_symptoms", age=72, education_years=10)["score"] == 25
    assert scored(Bdsi(), *BDSI_CONDITIONS, age=79.9, education_years=0, bmi=17)["score"] == 56


@pytest.mark.parametrize(
    ("variable", "values", "points"),
    [("age", (65.99, 66), [0, 1]), ("education_years", (11.9, 12), [9, 0]), ("bmi", (18.49, 18.5), [8, 0])],
)
def test_bdsi_on_both_sides_of_each_boundary(variable, values, points):
    assert [scored(Bdsi(), **{variable: value})["score"] for value in values] == points


@cohortex.testing.scorer_checks([Ukbdrs(apoe=True), Libra(), Bdsi()])
def test_each_meets_the_scorer_contract(scorer, check):
    check(scorer)


def test_each_declares_its_output():
    assert [each.output for each in (Ukbdrs, Libra, Bdsi)] == [Output.risk(years=14), Output.points(), Output.points()]


def test_a_report_on_uk_biobank_names_it_as_the_training_cohort(study):
    UkbAdapter.write_simulated(study.folder / "raw", 120, 0)
    study.configure(
        UkbAdapter.simulated_entry("ukb", "raw"),
        '[models.m]\nscorer = "ukbdrs"\napoe = true\nscore = "ukb"\n[evaluations.primary]\nanalyses = []',
    )
    study.run()
    assert not study.failures
    assert study.sql("select count(distinct participant_id) from scores where score between 0 and 1")[0][0] > 60
    page = (study.folder / "reports/m/report.html").read_text(encoding="utf-8")
    assert "own training cohort" in page
    assert "A parent had dementia" in page
