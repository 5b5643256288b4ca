"""Which variables give away a person's future."""

from collections.abc import Collection, Mapping

from cohortex.dictionary import Dictionary
from cohortex.dictionary.people import FOLLOW_UP_VARIABLES
from cohortex.visits.derived import sources_of

OF_LAST_VISITS = "a score of last visits"
"""Stands among the variables behind a score that is given only at each person's last visit.

At a first visit, only those who never came back have such a score.
"""


def known_later(
    names: Collection[str], dictionary: Dictionary, behind_scores: Mapping[str, Collection[str]] = {}
) -> list[str]:
    """Return the variables of follow-up that are among some names, or behind them through a formula or a score.

    `behind_scores` has the variables of each name that stands for a model's score.
    """
    variables = [variable for name in names for variable in behind_scores.get(name, [name])]
    sources = sources_of(variables, dictionary)
    return [name for name in (*FOLLOW_UP_VARIABLES, OF_LAST_VISITS) if name in (*sources, *variables)]
