"""How many people a prevention trial would have to enrol and to screen, by the score that it asks of them."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field, PositiveFloat

from cohortex import FEWEST_PEOPLE, Evaluated, Priority, Record, ResultTable, Settings
from cohortex_analyses.followed import counted_by_risk, onset_by, risks

TRIALS = ResultTable(
    "trials",
    labels={"transition": pl.String(), "threshold": pl.Float64()},
    figures={"events": pl.Int64()}
    | dict.fromkeys(("risk", "lower", "upper"), pl.Float64())
    | dict.fromkeys(("enrol", "enrol_lower", "enrol_upper", "screen"), pl.Int64()),
    first=("transition", "threshold", "n"),
)
_QUANTILES = (0.25, 0.5, 0.75, 0.9)


class Trial(Settings):
    """The prevention trial to plan for."""

    hazard_ratio: Annotated[float, Field(gt=0, lt=1)] = 0.75
    """The effect to detect."""
    years: PositiveFloat = 2
    """Its length."""
    power: Annotated[float, Field(ge=0.5, lt=1)] = 0.8
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """Two-sided."""


def trial_rows(transition: str, people: Evaluated, trial: Trial) -> Iterator[Record]:
    """Give a row of `trials` for enrolling everyone, and one for each threshold."""
    for threshold in (None, *_thresholds(people)):
        eligible = people if threshold is None else people.where(people.positive_at(threshold))
        values = {"transition": transition, "threshold": threshold, **_sized(eligible, len(people), trial)}
        # Where two rows are a few events apart, a stated threshold is published before a quantile.
        priority = Priority.FLOW if threshold in (None, *people.thresholds) else Priority.DETAIL
        yield Record(
            TRIALS, values, people=eligible, counts=[counted_by_risk(eligible, trial.years)], priority=priority
        )


def _thresholds(people: Evaluated) -> list[float]:
    """Return the stated thresholds and some round quantiles, from the one that admits most people to the fewest."""
    output = people.output
    quantiles = output.oriented(np.quantile(output.oriented(people.score), _QUANTILES))
    rounded = (float(f"{value:.2g}") for value in quantiles)
    return sorted({*people.thresholds, *rounded}, key=output.oriented)


def _sized(eligible: Evaluated, screened: int, trial: Trial) -> dict[str, object]:
    from cohortex import stats

    events = len(eligible.where(onset_by(trial.years)))
    (risk,) = risks(eligible, [trial.years])
    if events < FEWEST_PEOPLE or not (risk.value and risk.lower and risk.upper):
        return {"events": events, "reason": risk.reason or f"fewer than {FEWEST_PEOPLE} events"}
    enrol, fewest, most = (
        stats.trial_size(each, trial.hazard_ratio, trial.power, trial.alpha)
        for each in (risk.value, risk.upper, risk.lower)
    )
    return {
        "events": events,
        "risk": risk.value,
        "lower": risk.lower,
        "upper": risk.upper,
        "enrol": enrol,
        "enrol_lower": fewest,
        "enrol_upper": most,
        "screen": math.ceil(enrol * screened / len(eligible)),
    }
