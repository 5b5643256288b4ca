"""Types for an analysis's settings, which are checked as the study file is read."""

from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from cohortex.dictionary import Dictionary
from cohortex.scoring.sample import IDENTIFYING
from cohortex.wording import suggestion


def known_variable(name: str, info: ValidationInfo) -> str:
    if not info.context:
        return name
    dictionary: Dictionary = info.context["dictionary"]
    usable = [
        key
        for key, variable in dictionary.items()
        if variable.table not in ("pet", "images") and variable.kind != "date" and key not in IDENTIFYING
    ]
    if name not in usable:
        raise ValueError(f"'{name}' is not a variable that can be analysed. {suggestion(name, usable)}")
    return name


def _readable_priors(priors: dict[str, str | bool]) -> dict[str, str | bool]:
    if priors:
        from cohortex.stats import Priors

        Priors.parse(priors)
    return priors


VariableName = Annotated[str, AfterValidator(known_variable)]
"""The name of a variable that the study's dictionary has."""

PriorSettings = Annotated[dict[str, str | bool], AfterValidator(_readable_priors)]
"""A table that `stats.Priors.parse` reads, such as `{ slope = "cauchy(0, 2.5)" }`."""
