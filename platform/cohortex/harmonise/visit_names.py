"""What a visit's name, such as `screening_arm_1`, `m06` or `V2`, says of when it took place."""

import re
from enum import IntEnum
from typing import NamedTuple

from cohortex.visits.years import DAYS_A_YEAR


class Stage(IntEnum):
    PRESCREENING = 0
    SCREENING = 1
    ENROLMENT = 2
    RUN_IN = 3
    BASELINE = 4
    FOLLOW_UP = 5
    END_OF_TREATMENT = 6
    END_OF_STUDY = 7


class Timing(NamedTuple):
    """Sorts as the visits do. Two names of one stage can be compared only if they are on one scale."""

    stage: Stage
    days: float
    numbers: tuple[float, ...]
    scale: str
    """`DAYS` for a name that tells a time, and otherwise the words that a series of names shares."""


DAYS = "(days)"

# The first that fits counts, so that "pre-screening" is not screening, nor "end of treatment" the end of the study.
_STAGE_WORDS = {
    Stage.PRESCREENING: r"pre ?screen(ing)?",
    Stage.SCREENING: r"sc|scr|scmri|screen(ing)?|eligibility",
    Stage.ENROLMENT: r"enroll?(ment)?|consent|recruitment|registration",
    Stage.RUN_IN: r"run ?in|pre ?baseline",
    Stage.FOLLOW_UP: r"fu|follow ?up|post\w*|after|annual|retest|repeat|mid(point|line)?|interim",
    Stage.BASELINE: r"bl|bsl|base(line)?|init(ial)?|intake|entry|inclusion|randomi[sz]ation|pre(test|op)?|before",
    Stage.END_OF_TREATMENT: r"eot|end of treatment",
    Stage.END_OF_STUDY: r"eos|end(point|line)?|exit|final|last|close ?out|termination|completion",
}
_UNIT_DAYS = {
    **dict.fromkeys(("d", "day", "days"), 1.0),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), 7.0),
    **dict.fromkeys(("m", "mo", "mos", "mon", "mth", "mths", "month", "months"), DAYS_A_YEAR / 12),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), DAYS_A_YEAR),
}
_NUMBER_WORDS = {
    word: str(number)
    for words in ("one two three four five six seven eight nine ten", "first second third fourth fifth sixth")
    for number, word in enumerate(words.split(), start=1)
}
# REDCap adds the arm to each event, and BIDS a prefix to each session.
_AFFIXES = re.compile(r"_arm_\d+[a-z]?$| \(arm \d+.*\)$|^ses-", re.IGNORECASE)
# The numbers of such a date are not in order of size, and an undated visit's number is only that of its row.
_MISLEADING = re.compile(r"(?<!\d)\d\d?([/.-])\d\d?\1\d{2,4}|\d\d?\W?[a-z]{3}\W?\d{4}$|^undated-", re.IGNORECASE)


def timing_of(name: str) -> Timing | None:
    """Return what a name says of the visit's time, or None if it says nothing."""
    if _MISLEADING.search(name):
        return None
    tokens = _tokens(_AFFIXES.sub("", name))
    numbers = tuple(float(token) for token in tokens if not token.isalpha())
    words = " ".join(token for token in tokens if token.isalpha())
    days = _days(tokens)
    if days is not None:
        return Timing(Stage.RUN_IN if days < 0 else Stage.FOLLOW_UP, days, numbers, DAYS)
    for stage, pattern in _STAGE_WORDS.items():
        if re.search(rf"\b({pattern})\b", words):
            return Timing(stage, 0, numbers, words)
    return Timing(Stage.FOLLOW_UP, 0, numbers, words) if numbers else None


def _tokens(name: str) -> list[str]:
    """Split a name into words and numbers. A hyphen is a minus sign only where something else separates it."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    signed = re.sub(r"(?:minus[ _]?|(?<![^ _])-)(?=\d)", "~", spaced)
    tokens = re.findall(r"~?[0-9]+(?:\.[0-9]+)?|[a-z]+", signed)
    return [_NUMBER_WORDS.get(token, token.replace("~", "-")) for token in tokens]


def _days(tokens: list[str]) -> float | None:
    """Add up the times in a name. Its last unit shows whether numbers follow units (`y1m6`) or lead them (`1y6m`)."""
    numbers = {place: float(token) for place, token in enumerate(tokens) if not token.isalpha()}
    units = {place: _UNIT_DAYS[token] for place, token in enumerate(tokens) if token in _UNIT_DAYS}
    if not units:
        return None
    side = 1 if max(units) + 1 in numbers else -1
    times = [numbers[place + side] * days for place, days in units.items() if place + side in numbers]
    return sum(times) if times else None
