"""Follow-up laid out along its distinct times, for every estimator of a time to an event."""

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.design import complete_with
from cohortex.stats.inputs import Bools, Column, Covariates, Floats, StatsInputError, numbers

CENSORED, ONSET, DEATH = 0, 1, 2
"""How a person's follow-up ended."""
_PARTS_OF_A_WINDOW = 20


def complete_follow_up(
    time: ArrayLike, event: ArrayLike, window: ArrayLike | None, *scores: Floats, covariates: Covariates | None = None
) -> tuple[list[Column], dict[str, Column]]:
    """Return the complete rows in order of time: the times, events, windows and scores, and then the covariates."""
    given_times = numbers("time", time)
    given_windows = np.zeros_like(given_times) if window is None else numbers("window", window)
    columns, others = complete_with(covariates, given_times, numbers("event", event), given_windows, *scores)
    times, events, windows = columns[:3]
    if not np.isin(events, (CENSORED, ONSET, DEATH)).all():
        raise StatsInputError("event must hold only 0 (censored), 1 (the event) and 2 (death without it).")
    if (times < 0).any() or (windows < 0).any():
        raise StatsInputError("time and window must not be negative.")
    return columns, others


class Timeline:
    """People as parts, each of which ends at one step. A person with a window is equal parts, spaced across it.

    Attributes
    ----------
    person, weight, event, step : arrays
        For each part: whose it is, what share of them, how it ended, and its place in `times`.
    times, at_risk : arrays
        For each step: its time, and the people followed at least so long.
    """

    def __init__(self, times: Floats, events: Floats, windows: Floats) -> None:
        self.people = len(times)
        counts = np.where(windows > 0, _PARTS_OF_A_WINDOW, 1)
        self.person = np.repeat(np.arange(self.people), counts)
        self.weight = 1 / counts[self.person]
        self.event = events[self.person]

        position = np.arange(len(self.person)) - (np.cumsum(counts) - counts)[self.person]
        from_middle = (position + 0.5) * self.weight - 0.5
        part_times = times[self.person] + from_middle * windows[self.person]
        self.times, self.step = np.unique(part_times, return_inverse=True)
        self.at_risk = from_here_on(self.by_step(1))

    def by_step(self, values: Floats | Bools | float) -> Floats:
        """Add up a value of each part at each step, by the parts' weights."""
        return np.asarray(np.bincount(self.step, self.weight * values), dtype=np.float64)

    def by_person(self, values: Floats | Bools) -> Floats:
        """Average a value over each person's parts."""
        return np.asarray(np.bincount(self.person, self.weight * values), dtype=np.float64)

    def steps_by(self, moment: float) -> int:
        """Count the steps at or before a time."""
        return int(np.searchsorted(self.times, moment, side="right"))


def from_here_on(values: Floats) -> Floats:
    """Return the sum of each value and all later ones, along the last axis."""
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
