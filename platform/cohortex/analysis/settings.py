"""Types for an analysis's settings, which are checked as the study file is read."""

from typing import Annotated

from pydantic import AfterValidator

from cohortex.dictionary.names import known_variable


def _readable_priors(priors: dict[str, str | bool]) -> dict[str, str | bool]:
    if priors:
        from cohortex.stats import Priors

        Priors.parse(priors)
    return priors


VariableName = Annotated[str, AfterValidator(known_variable)]
"""The name of a variable that the study's dictionary has."""

PriorSettings = Annotated[dict[str, str | bool], AfterValidator(_readable_priors)]
"""A table that `stats.Priors.parse` reads, such as `{ slope = "cauchy(0, 2.5)" }`."""
