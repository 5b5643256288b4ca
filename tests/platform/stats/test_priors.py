import numpy as np
import pytest
from scipy import stats as distributions

import cohortex.stats as stats


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("normal(1, 2)", distributions.norm(1, 2)),
        (" Cauchy( -1,2.5 ) ", distributions.cauchy(-1, 2.5)),
        ("student_t(3, 1, 1e1)", distributions.t(3, 1, 10)),
        ("gamma(2, 0.1)", distributions.gamma(2, scale=10)),
        ("flat", distributions.uniform(0, 100)),
    ],
)
def test_text_gives_the_distribution_that_it_names(text, reference):
    prior, values = stats.Prior.parse(text), np.array([0.5, 2, 30])
    assert np.diff(prior.log_density(values)) == pytest.approx(np.diff(reference.logpdf(values)))
    assert stats.Prior.parse(str(prior)) == prior


@pytest.mark.parametrize(
    "settings",
    [
        {"slope": "laplace(0, 1)"},
        {"slope": "normal(0)"},
        {"slope": "normal(0, 0)"},
        {"slope": "normal(nan, 1)"},
        {"slope": "normal(0, wide)"},
        {"slope": "normal(0, 1"},
        {"slope": "gamma(2, 1)"},
        {"slope": 2.5},
        {"slopes": "normal(0, 1)"},
        {"nu": "flat"},
        {"standardised": "false"},
    ],
)
def test_a_wrong_setting_is_an_error(settings):
    with pytest.raises(stats.StatsInputError):
        stats.Priors.parse(settings)
