"""The audit, against a reader who also uses what "<5" and "about" say."""

import polars as pl
import pytest

from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import Group, Priority, Tally


def shown(size, *conditions, smallest=5):
    """Publish the people whose numbers meet each condition, or each list of conditions, in that order."""
    rows = pl.DataFrame({"n": range(size)})
    people = Group.of(rows, rows["n"].cast(pl.String), Tally("c"))
    counts = []
    for chain in conditions:
        group = people
        for condition in chain if isinstance(chain, list) else [chain]:
            group = group.where(condition)
        counts.append(group.publish(Priority.DETAIL))
    disclosure = Disclosure.audited([people.tally], smallest)
    return [disclosure.count(count).is_exact for count in counts]


N = pl.col("n")


@pytest.mark.parametrize(("undiagnosed", "unscored", "is_safe"), [(4, 1, False), (3, 1, False), (2, 2, False), (6, 5, True)])  # fmt: skip
def test_two_totals_that_each_lack_a_few_people_are_not_both_exact(undiagnosed, unscored, is_safe):
    has_diagnosis, has_score = undiagnosed <= N, 86 - unscored > N
    assert shown(86, has_diagnosis, has_score, ~has_diagnosis, ~has_score) == [True, is_safe, is_safe, is_safe]


@pytest.mark.parametrize(("unscored", "is_safe"), [(4, False), (3, True)])
def test_bounds_pass_through_the_rows_of_a_table(unscored, is_safe):
    """Of 90, with 53 negative and 29 positive and tested, four must be unscored and four untested."""
    scored, positive, tested = unscored <= N, N >= 57, N < 86
    everyone, small = N >= 0, [~scored, [scored & positive, ~tested]]
    exact = shown(90, everyone, [scored, ~positive], [scored & positive, tested], *small)
    assert exact == [True, True, is_safe, False, False]


@pytest.mark.parametrize(("is_masked_shown", "is_safe"), [(True, False), (False, True)])
def test_two_groups_that_each_lack_a_few_people_narrow_down_how_many(is_masked_shown, is_safe):
    """Of the same women, one model scores 47 and another 44. The second then misses at least 3 of its "<5"."""
    is_woman, first, second = N < 48, N != 0, ~N.is_between(1, 4)
    masked = [~second] if is_masked_shown else []
    assert shown(90, [is_woman, first], [is_woman, second], *masked)[:2] == [True, is_safe]


@pytest.mark.parametrize(("rough", "is_safe"), [(5, False), (6, True)])
def test_a_rough_count_is_known_to_reach_the_limit(rough, is_safe):
    """Six people who are "<5" and "about 10" are 1 and 5."""
    both, first = rough + 1 > N, N < 1
    assert shown(40, both, [both, first], [both, ~first]) == [is_safe, False, not is_safe]
