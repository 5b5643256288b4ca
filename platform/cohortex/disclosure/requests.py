"""Ask for the counts behind a row of results to be published."""

from collections.abc import Sequence
from typing import Any

from cohortex.disclosure.groups import Factor, Group, Priority


def audit_columns(
    people: Group, priority: Priority, factors: Sequence[Factor] = (), *, is_share: bool = False
) -> dict[str, Any]:
    """Return `n` and the `AUDIT_COLUMNS` of a row whose figures rest on some people, and count them by some factors.

    Only a row whose figures are shares has a denominator, without which it is never given roughly.
    """
    size = people.publish(priority)
    counts = people.counts_by(*factors) if factors else []
    wholes = []
    if is_share:
        wholes = people.counts_by(*factors[:-1]) if len(factors) > 1 else [size]
    if counts:
        people.tally.request(counts, priority)
    return {
        "n": size.people,
        "people_key": size.key,
        "count_keys": [count.key for count in counts],
        "fewest": min((count.people for count in (size, *counts) if count.people), default=0),
        "denominator": min((count.people for count in wholes if count.people), default=0),
    }
