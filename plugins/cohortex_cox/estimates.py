"""What a report says of the two Cox models. It is saved with them, and holds no row and no count of people."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

if TYPE_CHECKING:
    from cohortex.stats import CoxFit


class Term(BaseModel):
    """One term of a model: a number, a condition, or a category against its predictor's reference."""

    name: str
    """The predictor, or for a category such as `sex=male`."""
    coefficient: float
    """The log hazard ratio for one unit, between its 95% bounds `lower` and `upper`."""
    lower: float
    upper: float
    p: float | None
    sd: float | None
    """The SD of a number in the training sample."""
    proportional_hazards_p: float | None


class CauseEstimates(BaseModel):
    """The model of one cause, or the `reason` why there is none."""

    terms: list[Term]
    proportional_hazards_p: float | None
    """Of all the terms together."""
    reason: str | None

    @classmethod
    def of(cls, fit: "CoxFit", sds: Mapping[str, float]) -> Self:
        """Keep the figures of a fit, given the SD of each predictor that is a number."""
        terms = [
            Term(
                name=name,
                coefficient=estimate.value,
                lower=estimate.lower,
                upper=estimate.upper,
                p=estimate.p,
                sd=sds.get(name),
                proportional_hazards_p=fit.proportional_hazards[name].p,
            )
            for name, estimate in fit.coefficients.items()
        ]
        overall = fit.proportional_hazards_overall
        return cls(terms=terms, proportional_hazards_p=overall.p if overall else None, reason=fit.reason)


class Estimates(BaseModel):
    """The models of both causes."""

    dementia: CauseEstimates
    death: CauseEstimates
    references: dict[str, str]
    """For each predictor that has categories, the one that the others are compared with."""
