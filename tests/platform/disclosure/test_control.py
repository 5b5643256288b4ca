"""How counts and figures are written, given the audit's decisions."""

import polars as pl
import pytest

from cohortex.disclosure.control import AUDIT_COLUMNS, Disclosure, Shown
from cohortex.disclosure.groups import Count


@pytest.mark.parametrize(("people", "smallest", "text"), [(0, 5, "0"), (1, 5, "<5"), (4, 5, "<5"), (5, 5, "about 10"), (9, 10, "<10"), (1, 2, "<2"), (4, 1, "4")])  # fmt: skip
def test_a_count_that_was_not_granted(people, smallest, text):
    shown = Disclosure(smallest).count(Count(people, 7))
    assert (str(shown), shown.is_exact) == (text, text.isdigit())


def exact(people):
    return Shown(str(people), people, is_exact=True)


def rough(people):
    return Shown(f"about {people}", people)


@pytest.mark.parametrize(
    ("part", "whole", "percent"),
    [
        (exact(10), exact(40), "25%"),
        (exact(0), exact(40), "0%"),
        (exact(40), exact(40), "100%"),
        (exact(1), exact(5000), "<1%"),
        (exact(4995), exact(5000), ">99%"),
        (rough(10), exact(5000), "<1%"),
        (exact(249), rough(250), "about 100%"),
        (rough(50), exact(100), "about 50%"),
        (exact(50), rough(100), "about 50%"),
        (rough(110), exact(104), "about 100%"),
        (rough(50), exact(99), None),
        (Shown("<5", None), exact(400), None),
        (exact(0), exact(0), None),
    ],
)
def test_a_percentage_is_computed_from_what_is_shown(part, whole, percent):
    assert part.percent_of(whole) == percent


def published(value, *, keys=(2,), fewest=20, denominator=40, smallest=5):
    row = {"n": 40, "value": value, "reason": None, "people_key": 1, "count_keys": list(keys)}
    stored = pl.DataFrame([row | {"fewest": fewest, "denominator": denominator}], schema_overrides=AUDIT_COLUMNS)
    (shown,) = Disclosure(smallest, frozenset({1, 3})).rows(stored, ["value"])
    return shown["value"], shown["reason"], shown.get("roughly")


@pytest.mark.parametrize(
    ("value", "audited", "expected"),
    [
        (0.123, {"keys": [3, 0]}, (0.123, None, None)),
        (0.123, {"keys": [3, 2]}, (None, "withheld", None)),
        (0.123, {"keys": [], "fewest": 4}, (None, "withheld", None)),
        (0.123, {"keys": [], "fewest": 1}, (None, "withheld", None)),
        (0.123, {"keys": [], "fewest": 5}, (0.123, None, None)),
        (0.123, {"keys": [], "fewest": 0}, (0.123, None, None)),
        (0.123, {"smallest": 1}, (0.123, None, None)),
        (None, {}, (None, None, None)),
        (None, {"fewest": 4}, (None, "withheld", None)),
        (None, {"fewest": 4, "keys": []}, (None, None, None)),
        (0.123, {"denominator": 500}, (0.12, None, None)),
        (1.0, {"denominator": 500}, (1.0, None, None)),
        (0.123, {"denominator": 499}, (None, "withheld", 0.1)),
        (0.5, {"denominator": 50, "keys": [7]}, (None, "withheld", 0.5)),
        (0.5, {"denominator": 49}, (None, "withheld", None)),
        (-0.2, {"denominator": 400}, (None, "withheld", None)),
        (0.0, {"denominator": 400}, (None, "withheld", 0.0)),
        (1.5, {"denominator": 500}, (None, "withheld", None)),
    ],
)
def test_a_figure_is_exact_rounded_or_withheld(value, audited, expected):
    assert published(value, **audited) == expected


def test_a_rough_share_has_no_sharp_edge():
    shares = [published(0.54, keys=[key], denominator=50)[2] for key in range(4, 200)]
    assert 0.2 < sum(share > 0.5 for share in shares) / len(shares) < 0.5
