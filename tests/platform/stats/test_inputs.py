import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cohortex.stats as stats
from cohortex.stats.inputs import column, complete_rows


@pytest.mark.parametrize(
    "truth",
    [
        [0, 1, None, 0, 1],
        np.array([0, 1, np.nan, 0, 1]),
        np.ma.masked_equal([0, 1, 9, 0, 1], 9),
        pl.Series([False, True, None, False, True]),
        pl.Series([0, 1, None, 0, 1], dtype=pl.Int8),
        pd.Series([False, True, None, False, True], dtype="boolean"),
    ],
)
def test_missing_values_are_left_out(truth):
    result = stats.auc(truth, [1, 2, 0, 3, 4])
    assert (result.value, result.n) == (0.75, 4)


@pytest.mark.parametrize(
    ("truth", "score", "message"),
    [
        ([1, 2], [0.1, 0.2], "only 0 and 1"),
        (["yes", "no"], [0.1, 0.2], "not text"),
        ([0, 1], [0.1], "same length"),
        ([0, 1], np.ones((2, 2)), "one column"),
    ],
)
def test_the_wrong_kind_of_input_is_an_error(truth, score, message):
    with pytest.raises(stats.StatsInputError, match=message):
        stats.auc(truth, score)


def test_importing_loads_no_heavy_library():
    heavy = {"statsmodels", "arviz_stats", "matplotlib", "dagster", "pandas", "scipy.stats"}
    code = f"import sys, cohortex.stats; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc"), st.integers(0, 3), st.integers(0, 50))))
def test_complete_rows_come_sorted_by_each_column_in_turn(rows):
    table = pl.DataFrame(rows, {"a": pl.Float64, "b": pl.String, "c": pl.Float64, "d": pl.Float64}, orient="row")
    found = complete_rows(*(column(each.name, each) for each in table))
    assert list(zip(*found, strict=True)) == sorted(rows)
