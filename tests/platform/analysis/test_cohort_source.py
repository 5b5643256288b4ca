"""What an analysis can learn from a cohort beyond the evaluated visit."""

import polars as pl
import pytest

from cohortex.errors import PluginError
from cohortex.evaluation.cohort_source import CohortSource
from cohortex.scoring.rows import CohortRows

VISITS = """
participant_id,visit_id,age,mmse
a,1,70,29
a,2,72,27
b,1,80,25
b,2,81.5,
"""


@pytest.fixture
def source(study):
    tables = study.read_table(VISITS)
    lazy = {name: rows.lazy() for name, rows in tables.items() if name != "notes"}
    keys = pl.DataFrame({"participant_id": ["b", "a"], "visit_id": ["2", "1"]})
    return CohortSource(CohortRows("c", lazy, study.load().dictionary), keys)


def test_variables_come_in_the_peoples_order_and_are_null_where_unmeasured(source):
    assert source.variables(["age", "moca"]).rows() == [(81.5, None), (70, None)]
    assert [values.to_list() for values in source.carried("mmse", 2)] == [[25, 29], [1.5, None]]


def test_other_visits_are_timed_from_the_evaluated_one(source):
    assert source.visits(["mmse"]).rows() == [(0, -1.5, 25), (0, 0, None), (1, 0, 29), (1, 2, 27)]


@pytest.mark.parametrize(("name", "message"), [("participant_id", "cannot have"), ("mmmse", "Did you mean 'mmse'")])
def test_an_id_or_an_unknown_name_is_refused(source, name, message):
    with pytest.raises(PluginError, match=message):
        source.variables([name])
