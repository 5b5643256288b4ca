"""The models of the source papers, which an evaluation gets with `as_published = true`."""

from cohortex.scoring.evaluation import Evaluation

_CAUCHY = dict.fromkeys(("intercept", "slope", "sigma"), "cauchy(0, 10)")
_SETTINGS = {"covariates": ("age",), "priors": {**_CAUCHY, "standardised": False}}
_FAMILIES = {
    "mmse": "skew_normal",
    "cdr_sum": "skew_normal",
    "ravlt_percent_forgetting": "skew_normal",
    "neuroticism": "student",
}


def with_published_settings(evaluation: Evaluation) -> Evaluation:
    """Give an evaluation that asks for them the covariates and priors of Azevedo et al., unless it sets its own."""
    if not evaluation.as_published:
        return evaluation
    unset = {key: value for key, value in _SETTINGS.items() if key not in evaluation.model_fields_set}
    return evaluation.model_copy(update=unset)


def published_family(outcome: str, usual: str) -> str:
    """Return the family in which Azevedo et al. fit an outcome whose family in the dictionary is `usual`."""
    return _FAMILIES.get(outcome, "gaussian") if usual == "gaussian_by_group" else usual
