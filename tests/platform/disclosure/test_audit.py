"""The audit, against a reader who solves the published counts as linear equations."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import Count, Group, Priority, Tally


def everyone(tally, **columns):
    rows = pl.DataFrame(columns)
    return Group.of(rows, pl.Series([f"p{number}" for number in range(rows.height)]), tally)


def shown(groups, smallest=5):
    counts = [group.publish(Priority.DETAIL) for group in groups]
    disclosure = Disclosure.audited([groups[0].tally], smallest)
    return [str(disclosure.count(count)) for count in counts]


def test_counts_are_exact_where_none_is_small():
    people = everyone(Tally("c"), site=["a"] * 5 + ["b"] * 6 + ["c"] * 20)
    assert shown([people, *(part for _, part in people.by("site")), people.where("site", "d")]) == ["31", "5", "6", "20", "0"]  # fmt: skip


@pytest.mark.parametrize(("smallest", "expected"), [(1, ["44", "40", "4"]), (4, ["44", "40", "4"]), (5, ["44", "about 40", "<5"])])  # fmt: skip
def test_a_second_count_covers_a_small_one(smallest, expected):
    people = everyone(Tally("c"), ill=[False] * 40 + [True] * 4)
    assert shown([people, people.where("ill", False), people.where("ill")], smallest) == expected


def test_two_small_counts_are_not_left_with_one_solution():
    people = everyone(Tally("c"), site=["a"] * 4 + ["b"] * 4 + ["c"] * 30)
    assert shown([people, people.where("site", "c")]) == ["38", "about 30"]


def test_the_rest_of_a_row_is_compared_with_other_groups():
    """All but site a are 40 people, though neither other site is told. The 38 who were tested are among them."""
    people = everyone(Tally("c"), site=["a"] * 30 + ["b"] * 20 + ["c"] * 20, tested=[False] * 32 + [True] * 38)
    assert shown([people, people.where("site", "a"), people.where("tested")]) == ["70", "30", "about 40"]


def test_a_cell_that_follows_only_from_several_rows_and_columns_together():
    """Every row and column hides two cells or more. Yet the first two rows, less the first two columns, give the 3."""
    sizes = [[11, 17, 23, 29], [35, 41, 3, 47], [53, 59, 65, 71], [77, 83, 89, 95]]
    cells = [(row, column) for row, column in product(range(4), repeat=2) for _ in range(sizes[row][column])]
    people = everyone(Tally("c"), row=[row for row, _ in cells], column=[column for _, column in cells])
    margins = [part for name in ("row", "column") for _, part in people.by(name)]
    told = [(0, 2), (0, 3), (1, 3), (2, 0), (2, 1), (3, 0), (3, 1)]
    *others, last = shown([*margins, *(people.where("row", row).where("column", column) for row, column in told)])
    assert all(text.isdigit() for text in others)
    assert last.startswith("about")


def test_groups_on_different_pages_are_compared_and_the_more_important_is_exact(tmp_path):
    first, second = Tally("c"), Tally("c")
    cohort = everyone(first, age=range(100)).publish(Priority.COHORT)
    scored = everyone(second, age=range(98)).publish(Priority.HEADLINE)
    other_cohort = everyone(elsewhere := Tally("d"), age=range(100)).publish(Priority.COHORT)
    second.save(tmp_path)
    disclosure = Disclosure.audited([first, Tally.load(next(tmp_path.iterdir())), elsewhere])
    assert [str(disclosure.count(count)) for count in (scored, cohort, other_cohort)] == ["98", "about 100", "100"]


def test_a_rough_count_is_near_the_truth_but_has_no_sharp_edge():
    rough = [Disclosure(5, frozenset()).count(Count(104, key)).people for key in range(1, 2001)]
    assert set(rough) <= {90, 100, 110, 120}
    assert 0.1 < rough.count(110) / len(rough) < 0.4


@pytest.mark.parametrize("seed", range(30))
def test_no_small_cell_follows_from_two_by_two_tables_by_site_and_sex(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(40, 400))
    ill = random.random(size) < 0.4
    columns = {"ill": ill, "positive": ill ^ (random.random(size) < 0.15)}
    columns |= {"site": random.choice(4, size, p=[0.5, 0.3, 0.17, 0.03]), "sex": random.choice(2, size)}
    people = everyone(Tally("c"), **columns)
    subgroups = [{}, *({name: level} for name in ("site", "sex") for level in np.unique(columns[name]))]
    cells = [{}, *({name: level} for name in ("ill", "positive") for level in (True, False))]
    cells += [{"ill": ill, "positive": positive} for ill, positive in product((True, False), repeat=2)]
    conditions = [subgroup | cell for subgroup in subgroups for cell in cells]
    groups = []
    for condition in conditions:
        groups.append(people)
        for name, level in condition.items():
            groups[-1] = groups[-1].where(name, level)
    is_exact = np.array([text.isdigit() for text in shown(groups)])

    kinds, of_each_kind = np.unique(np.column_stack(list(columns.values())), axis=0, return_counts=True)
    holds = np.array([[all(dict(zip(columns, kind, strict=True))[name] == level for name, level in condition.items()) for kind in kinds] for condition in conditions], float)  # fmt: skip
    small = holds[np.isin(holds @ of_each_kind, range(1, 5))]
    projected = small @ np.linalg.pinv(holds[is_exact]) @ holds[is_exact]
    assert is_exact[0]
    assert (np.abs(projected - small).max(axis=1) > 1e-6).all()
