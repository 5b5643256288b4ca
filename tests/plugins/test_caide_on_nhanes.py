"""The example study, against figures that were worked out from the same files without cohortex."""

import pytest

from shared import ROOT, shared

SAMPLES = {"age >= 20": (9773, 4.68, 3.06, 650), "age BETWEEN 40 AND 64": (4235, 5.43, 2.75, 293), "age >= 60": (3067, 7.31, 2.04, 483)}  # fmt: skip
SLOPES = {
    "cerad_immediate": (2826, (-0.555, -0.640, -0.469), (-0.023, -0.128, 0.081)),
    "cerad_delayed": (2822, (-0.223, -0.266, -0.181), (0.003, -0.049, 0.054)),
    "animal_fluency": (2809, (-0.560, -0.659, -0.462), (-0.061, -0.183, 0.061)),
    "digit_symbol_wais3": (2730, (-3.522, -3.817, -3.227), (-0.830, -1.159, -0.502)),
}


def test_the_example_reproduces_the_counts_means_and_slopes(study):
    (study.folder / "raw").symlink_to(shared("data/nhanes_2011_2014"))
    # The expected intervals are from ordinary standard errors.
    study.configure((ROOT / "examples/nhanes/cohortex.toml").read_text(), "as_published = true")
    study.run()
    assert not study.failures

    for where, expected in SAMPLES.items():
        (found,) = study.sql(
            "SELECT count(score), avg(score), stddev(score), count(*) FILTER (score >= 10) "
            f"FROM scores JOIN visits USING (cohort, participant_id, visit_id) WHERE {where}"
        )
        assert found == pytest.approx(expected, abs=0.005)
    for outcome, (people, *slopes) in SLOPES.items():
        for term, expected in zip(("crude_slope", "adjusted_slope"), slopes, strict=True):
            (found,) = study.sql(
                f"SELECT n, mean, lower, upper FROM effects WHERE outcome = '{outcome}' AND term = '{term}'"
            )
            assert found == pytest.approx((people, *expected), abs=0.0005)
