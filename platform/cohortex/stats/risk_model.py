"""A fitted model of absolute risk that is small enough to publish, and holds nobody's time.

The risk by a horizon is a sum over every event time before it, of the hazard of the event times the chance of having
had neither outcome yet. To keep those times, or the hazard at each, would describe single people. So the times are
pooled into a few spans. Within a span, the chance of each outcome is a series in a person's two relative hazards,
and the model keeps its first five orders.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from cohortex.stats.inputs import Column, Covariates, Floats, StatsInputError, column, is_text

FEWEST_EVENTS_IN_A_SPAN = 10
MOST_SPANS = 32
_ORDERS = 5
_PEOPLE_AT_ONCE = 8192
# Beyond this, only the ratio of a person's two hazards matters to their risk, and their powers would overflow.
_LARGEST_LOG_HAZARD = 100

Span = list[list[float]]
"""For each order k, the sums of products of k baseline hazards at rising times, for each sequence of k causes."""


@dataclass(frozen=True)
class RiskModel:
    """The absolute risk of an event by some horizons, from Cox models of the event and of death.

    Attributes
    ----------
    horizons : list of float
        In rising order.
    categories : dict
        For each predictor in the model, its categories with the reference first, or None for a number.
    means : list of float
        Of each term. The baseline hazards are those of someone with these values.
    coefficients : list of list of float
        Each term's log hazard ratio for the event, and then for death.
    spans : list of list
        For each horizon, the pooled baseline hazards since the horizon before.
    """

    horizons: list[float]
    categories: dict[str, list[str] | None]
    means: list[float]
    coefficients: list[list[float]]
    spans: list[list[Span]]

    def predict(self, predictors: Covariates) -> Floats:
        """Return the risks, with a row for each person and a column for each horizon.

        The risk is NaN for someone with a missing value, or with a category that the model was not fitted on.
        """
        hazards = self.relative_hazards(self.centred_terms(predictors))
        risks = np.empty((hazards.shape[1], len(self.horizons)))
        for start in range(0, len(risks), _PEOPLE_AT_ONCE):
            some = slice(start, start + _PEOPLE_AT_ONCE)
            risks[some] = self._risks(hazards[:, some])
        return risks

    def to_dict(self) -> dict[str, Any]:
        """Return the whole model as plain values that JSON can hold."""
        return asdict(self)

    @classmethod
    def from_dict(cls, state: Mapping[str, Any]) -> Self:
        """Return the model that `to_dict` described."""
        return cls(**state)

    def centred_terms(self, predictors: Covariates) -> Floats:
        """Return a row for each term, less its mean, and a column for each person."""
        absent = [name for name in self.categories if name not in predictors]
        if absent:
            raise StatsInputError(f"The model needs the predictors {', '.join(absent)}.")
        columns = {name: column(name, predictors[name]) for name in self.categories}
        if len({len(values) for values in columns.values()}) > 1:
            raise StatsInputError("The predictors must have the same length.")
        terms: Floats = np.array(list(terms_of(columns, self.categories).values()))
        terms -= np.array(self.means)[:, None]
        return terms

    def relative_hazards(self, centred_terms: Floats) -> Floats:
        """Return a row for the event and a row for death."""
        linear = np.array(self.coefficients) @ centred_terms
        excess = np.maximum(linear.max(axis=0) - _LARGEST_LOG_HAZARD, 0)
        hazards: Floats = np.exp(linear - excess)
        return hazards

    def _risks(self, hazards: Floats) -> Floats:
        people = hazards.shape[1]
        products = [np.ones((1, people))]
        for _ in range(_ORDERS - 1):
            products.append((products[-1][:, None] * hazards).reshape(-1, people))

        free, risk = np.ones(people), np.zeros(people)
        risks = np.empty((people, len(self.spans)))
        for horizon, spans in enumerate(self.spans):
            for span in spans:
                onset, death = _chances(span, hazards, products)
                risk = risk + free * onset
                free = free * (1 - onset - death)
            risks[:, horizon] = risk
        return risks.clip(0, 1)


def terms_of(columns: Mapping[str, Column], categories: Mapping[str, Sequence[str] | None]) -> dict[str, Floats]:
    """Return each number as it is, and an indicator such as `sex=M` for each category but the first."""
    terms = {}
    for name, levels in categories.items():
        values = columns[name]
        is_empty = not is_text(values) and np.isnan(values).all()
        if is_text(values) != (levels is not None) and not is_empty:
            kind = "numbers" if levels is None else "text"
            raise StatsInputError(f"{name} must hold {kind}, as it did when the model was fitted.")
        if levels is None:
            terms[name] = values
            continue
        unknown = np.where(np.isin(values, levels), 0, np.nan)
        for level in levels[1:]:
            terms[f"{name}={level}"] = (values == level) + unknown
    return terms


def pooled(hazards: Floats, events: Floats, events_in_all: float) -> list[Span]:
    """Pool the baseline hazards of some steps, a column for each, into spans that hold about as many events each."""
    size = max(FEWEST_EVENTS_IN_A_SPAN, events_in_all / MOST_SPANS)
    so_far = np.cumulative_sum(events, include_initial=True)
    spans, start = [], 0
    while start < len(events):
        stop = int(np.searchsorted(so_far, so_far[start] + size))
        if stop >= len(events) or so_far[-1] - so_far[stop] < FEWEST_EVENTS_IN_A_SPAN:
            stop = len(events)
        spans.append(_series(hazards[:, start:stop]))
        start = stop
    return spans


def _series(hazards: Floats) -> Span:
    steps = hazards.shape[1]
    before = np.ones((1, steps))
    orders = []
    for _ in range(_ORDERS):
        running = np.cumulative_sum((before[:, None] * hazards).reshape(-1, steps), axis=1, include_initial=True)
        orders.append(running[:, -1].tolist())
        before = running[:, :-1]
    return orders


def _chances(span: Span, hazards: Floats, products: list[Floats]) -> Floats:
    """Return the chances of the event and of death within a span, for people who are free of both at its start."""
    # The series holds up to a cumulative hazard of 1. Any more than that is taken to act evenly, after it.
    cumulative = np.array(span[0])[:, None] * hazards
    total = np.maximum(cumulative.sum(axis=0), 1)
    series = np.zeros_like(hazards)
    for sums, product in zip(reversed(span), reversed(products), strict=True):
        series = (np.reshape(sums, (-1, 2)).T @ product - series) / total
    chances = hazards * series
    if (total > 1).any():
        chances += (1 - chances.sum(axis=0)) * -np.expm1(1 - total) * cumulative / total
    return chances
