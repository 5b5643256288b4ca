"""The families by name."""

from collections.abc import Callable
from functools import partial

from cohortex.stats.bayes.continuous import Gaussian, GaussianByGroup, SkewNormal, Student
from cohortex.stats.bayes.discrete import AdjacentCategory, Bernoulli, CumulativeProbit
from cohortex.stats.bayes.likelihood import Likelihood
from cohortex.stats.inputs import Ints

CONTINUOUS: dict[str, Likelihood] = {
    "gaussian_by_group": GaussianByGroup(),
    "gaussian": Gaussian(),
    "student": Student(),
    "skew_normal": SkewNormal(),
}

# Each is made from the number of people at each level. As in brms, "cs" is a category-specific group effect.
DISCRETE: dict[str, Callable[[Ints], Likelihood]] = {
    "bernoulli": lambda _: Bernoulli(),
    "cumulative_probit": CumulativeProbit,
    "adjacent_category": partial(AdjacentCategory, link="logit", per_boundary=False),
    "adjacent_category_cs": partial(AdjacentCategory, link="logit", per_boundary=True),
    "adjacent_category_probit": partial(AdjacentCategory, link="probit", per_boundary=False),
    "adjacent_category_probit_cs": partial(AdjacentCategory, link="probit", per_boundary=True),
}

FAMILIES = (*CONTINUOUS, *DISCRETE)
