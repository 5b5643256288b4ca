"""The settings of one evaluation: a scorer's default, or an `[evaluations.NAME]` table."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, ValidationInfo, field_validator

from cohortex.dictionary import Dictionary
from cohortex.dictionary.variable import Family
from cohortex.scoring.sample import IDENTIFYING, Formula, Sample, checked_formula
from cohortex.settings import OneOrMore, Settings
from cohortex.tables.expression import Expression
from cohortex.wording import suggestion

Analysis = Literal["discrimination", "calibration", "uncertainty", "groups", "piecewise", "association", "progression"]
PriorSettings = dict[str, str | bool]
_USUAL_COVARIATES = ("age", "sex", "education_years")


def _known_variable(name: str, info: ValidationInfo) -> str:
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


def _grouping(text: str, info: ValidationInfo) -> str:
    return _known_variable(text, info) if text.isidentifier() else checked_formula(text, info)


def _readable_priors(priors: PriorSettings) -> PriorSettings:
    if priors:
        from cohortex.stats import Priors

        Priors.parse(priors)
    return priors


VariableName = Annotated[str, AfterValidator(_known_variable)]
CheckedPriors = Annotated[PriorSettings, AfterValidator(_readable_priors)]


class OutcomeSettings(Settings):
    """How one outcome is modelled, where the dictionary's way will not do."""

    family: Family | None = None
    rope: PositiveFloat | None = None
    """Half-width of the region of practical equivalence: in the outcome's units, or as a probability."""
    priors: CheckedPriors = {}


class Trial(Settings):
    """The prevention trial to plan for."""

    hazard_ratio: Annotated[float, Field(gt=0, lt=1)] = 0.75
    """The effect to detect."""
    years: PositiveFloat = 2
    """Its length."""
    power: Annotated[float, Field(ge=0.5, lt=1)] = 0.8
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """Two-sided."""


class Evaluation(Settings):
    """A sample of a cohort, a reference, and the analyses to make of a score in it."""

    label: str | None = None
    """What reports call it."""
    sample: Sample | None = None
    """Who is evaluated. Left out: the model's `evaluate_sample`."""
    target: Formula | None = None
    """The truth to judge against. Left out: the model's."""
    score: str = "score"
    """The column of `scores` to evaluate."""
    thresholds: OneOrMore[float] = ()
    """The first divides the groups. Left out: the model's `threshold`."""
    analyses: OneOrMore[Analysis] = get_args(Analysis)
    """Each is made where the data allow it."""
    subgroups: OneOrMore[Annotated[str, AfterValidator(_grouping)]] = ("sex", "age", "site")
    """Variables or conditions by which discrimination and calibration are broken down."""
    age_bands: OneOrMore[float] = (65, 75, 85)
    """The ages at which a new band starts."""
    outcomes: dict[VariableName, OutcomeSettings] | None = None
    """Names, or a table of their settings. Left out: every outcome in the dictionary but the model's own inputs."""
    covariates: OneOrMore[VariableName] = _USUAL_COVARIATES
    """Of the group comparisons."""
    as_published: bool = False
    """Use the papers' models: their families, priors and covariates, one residual scale and ordinary errors."""
    priors: CheckedPriors = {}
    """Such as `{ slope = "cauchy(0, 2.5)" }`."""
    draws: Annotated[int, Field(ge=1000, le=100_000)] = 4000
    """From each posterior."""
    piecewise_covariates: OneOrMore[VariableName] = ()
    """Of the piecewise regressions."""
    piecewise_z_scored: bool = False
    """Z-score the outcome and the score first, as the code behind Table 5 of Azevedo et al. does."""
    association_covariates: OneOrMore[VariableName] = _USUAL_COVARIATES
    """Of the adjusted slopes and quartile contrasts."""
    interaction_age: float | None = None
    """The age that divides the two age groups of the interaction test. Left out: the median."""
    trial: Trial = Trial()
    """A table of `hazard_ratio`, `years`, `power` and `alpha`."""
    carry_years: NonNegativeFloat = 15
    """How far back to look for an outcome that the cohort never measured at a scored visit."""

    @property
    def variables(self) -> list[str]:
        """What its sample, target and subgroups refer to."""
        formulas = [self.target, self.sample and self.sample.where, *self.subgroups]
        return [name for formula in formulas if formula for name in Expression(formula).names]

    @field_validator("outcomes", mode="before")
    @classmethod
    def _from_names(cls, given: object) -> object:
        if not isinstance(given, list | tuple):
            return given
        entries = [str(entry).partition(":") for entry in given]
        return {name: {"family": family} if family else {} for name, _, family in entries}
