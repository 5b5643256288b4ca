"""A share whose exact value is withheld is still given to a tenth."""

import polars as pl
import pytest

from cohortex import Analysis, Metric, interval
from evaluated import analysed, evaluated


class TwoCuts(Analysis):
    name = "two_cuts"
    second: int

    def run(self, people):
        for cut in (self.second - 2, self.second):
            is_above = pl.col("score") >= cut
            yield Metric(f"above_{cut}", len(people.where(is_above)) / len(people), counts=[is_above])


@pytest.mark.parametrize(
    ("size", "cut", "shown"),
    [
        (200, 60, "about 0.7"),
        (49, 15, "withheld"),  # A tenth is under five people.
        (200, 196, "near 0"),  # The four above the cut are a small count themselves.
        (400, 392, "near 0"),
        (400, 8, "near 1"),
    ],
)
def test_a_share_two_people_from_a_published_one(size, cut, shown):
    _, results = analysed(TwoCuts(second=cut), evaluated({"score": range(size)}))
    first, second = results.rows("metrics")
    assert first["value"] == (size - cut + 2) / size
    assert (second["value"], interval(second)) == (None, shown)
