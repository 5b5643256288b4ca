"""The risk of progression over time, and its hazard ratios."""

from collections.abc import Iterator, Sequence

import numpy as np

from cohortex import FEWEST_PEOPLE, Curve, Effect, Evaluated
from cohortex_analyses.followed import IS_ONSET, YEARS, incidence_curve, longest_years

FIGURE = "progression"
GROUPS = {"score-negative": False, "score-positive": True}


def incidence_curves(transition: str, people: Evaluated) -> Iterator[Curve]:
    """Give the cumulative incidence at each half year, in each group that has enough onsets."""
    for name, is_positive in GROUPS.items():
        group = people.where("is_positive", is_positive)
        if group[IS_ONSET].sum() >= FEWEST_PEOPLE:
            half_years = np.arange(0.5, longest_years(group), 0.5).tolist()
            yield incidence_curve(FIGURE, group, half_years, series=name, panel=transition)


def hazard_ratios(transition: str, people: Evaluated, covariates: Sequence[str]) -> Iterator[Effect]:
    """Give the cause-specific hazard ratios of a positive score, and of a score one SD worse."""
    from cohortex import stats

    score = people.score.to_numpy()
    exposures = {
        "score_positive": people.is_positive.to_numpy(),
        "score_sd": people.output.oriented(score) / (score.std(ddof=1) or 1),
    }
    columns = {name: people[name] for name in covariates}
    for term, exposure in exposures.items():
        ratio = stats.hazard_ratio(people[YEARS], people[IS_ONSET], exposure, columns)
        figures = {name: getattr(ratio, name) for name in ("lower", "upper", "p", "n", "reason")}
        yield Effect(
            transition,
            "cox",
            term,
            scale="hazard_ratio",
            mean=ratio.value,
            covariates=covariates,
            people=people.having(*covariates),
            **figures,
        )
