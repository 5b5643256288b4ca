"""The risk of an event by a time, with or without death competing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.estimate import Z_95, Estimate
from cohortex.stats.inputs import binary
from cohortex.stats.timeline import CENSORED, DEATH, ONSET, Timeline, complete_follow_up

__all__ = ["CENSORED", "DEATH", "ONSET", "Incidence", "cumulative_incidence", "cumulative_risk"]

FEWEST_AT_RISK = 5


@dataclass(frozen=True)
class Incidence(Estimate):
    """A risk by a time. `se` is its standard error, by the infinitesimal jackknife."""

    se: float | None = None


def cumulative_incidence(
    time: ArrayLike, event: ArrayLike, at: Sequence[float], window: ArrayLike | None = None
) -> list[Incidence]:
    """Return the Aalen-Johansen risk of an event by some times, where death may come first.

    Intervals are on the log-log scale of the risk. Someone censored at a time is still at risk at that time.

    Parameters
    ----------
    time : array-like
        To the event, to death, or to the end of follow-up.
    event : array-like of 0, 1 and 2
        Censored, the event, and death without it.
    at : sequence of float
        A time at which fewer than five people are still followed is not estimated.
    window : array-like, optional
        For a time that is known only to lie between two visits, the gap between them. `time` is then their midpoint,
        and the person is spread evenly over the gap. It is 0 for an exact time.
    """
    (times, events, windows), _ = complete_follow_up(time, event, window)
    people = len(times)
    curve = _AalenJohansen(Timeline(times, events, windows))
    estimates = []
    for moment in at:
        if (times + windows / 2 >= moment).sum() < FEWEST_AT_RISK:
            reason = f"fewer than {FEWEST_AT_RISK} people were followed so long"
            estimates.append(Incidence.not_estimated(people, reason))
        else:
            risk, se = curve.risk_and_se(moment)
            estimates.append(Incidence(risk, *log_log_interval(risk, se), people, se=se))
    return estimates


def cumulative_risk(time: ArrayLike, event: ArrayLike, at: Sequence[float]) -> list[Estimate]:
    """Return one minus the Kaplan-Meier estimate at some times, with log-log intervals of the survival.

    Where people can die first, this overstates the risk: use `cumulative_incidence`.

    Parameters
    ----------
    time : array-like
        To the event, or to the end of follow-up.
    event : array-like of 0 and 1
    at : sequence of float
        A time at which fewer than five people are still followed is not estimated.
    """
    estimates = []
    for risk in cumulative_incidence(time, binary("event", event), at):
        lower = upper = None
        if risk.value is not None and risk.se is not None:
            least_survival, most_survival = log_log_interval(1 - risk.value, risk.se)
            if least_survival is not None and most_survival is not None:
                lower, upper = 1 - most_survival, 1 - least_survival
        estimates.append(Estimate(risk.value, lower, upper, risk.n, risk.reason))
    return estimates


def log_log_interval(share: float, se: float) -> tuple[float | None, float | None]:
    """Return the 95% interval of a share. One of 0 or 1 has none."""
    if share == 0 or math.isclose(share, 1):
        return None, None
    stretch = math.exp(Z_95 * se / share / -math.log(share))
    return share**stretch, share ** (1 / stretch)


class _AalenJohansen:
    """The estimate at each distinct time."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._is_onset = timeline.event == ONSET
        self._has_ended = timeline.event != CENSORED
        self._onset_hazard = timeline.by_step(self._is_onset) / timeline.at_risk
        self._any_hazard = timeline.by_step(self._has_ended) / timeline.at_risk
        self._free_before = np.cumulative_prod(1 - self._any_hazard, include_initial=True)[:-1]
        self._risk = np.cumsum(self._free_before * self._onset_hazard)

    def risk_and_se(self, moment: float) -> tuple[float, float]:
        step, at_risk = self._timeline.step, self._timeline.at_risk
        is_passed = self._timeline.times <= moment
        if not is_passed.any():
            return 0.0, 0.0
        risk = self._risk[is_passed][-1]

        # An onset adds to the risk at its own time. An onset or a death also takes from the risk still to come.
        gain = is_passed * self._free_before / at_risk
        remaining = at_risk * (1 - self._any_hazard)
        loss = np.divide(risk - self._risk, remaining, out=np.zeros_like(gain), where=is_passed & (remaining > 0))
        observed = self._is_onset * gain[step] - self._has_ended * loss[step]
        expected = np.cumsum(gain * self._onset_hazard - loss * self._any_hazard)[step]
        influence = self._timeline.by_person(observed - expected)
        return min(float(risk), 1.0), float(np.linalg.norm(influence))
