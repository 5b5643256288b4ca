"""Repeated and conflicting rows, and what is derived."""

import polars as pl
import pytest

from cohortex import Adapter, PluginError, Records, SourceError
from cohortex.dictionary import BUILT_IN
from cohortex.harmonise.cohort import harmonise
from studies import found


def test_rows_that_agree_are_joined_and_an_exact_repeat_is_a_finding(study):
    tables = study.read_table("participant_id,age,mmse,moca\na,70,28,\na,70,,25\na,70,28,\n")
    assert tables["visits"].select("age", "mmse", "moca").rows() == [(70, 28, 25)]
    assert found(tables) == [(4, None, None, "duplicate")]


def test_neither_of_two_conflicting_values_is_kept(study):
    tables = study.read_table("participant_id,visit_id,sex,mmse\na,1,F,28\na,1,F,22\na,2,M,20\n")
    assert tables["visits"]["mmse"].to_list() == [None, 20]
    assert tables["participants"]["sex"].item() is None
    assert [row for row in found(tables) if row[1] == "mmse"] == [
        (2, "mmse", "28.0", "conflict"),
        (3, "mmse", "22.0", "conflict"),
    ]


def test_the_nearer_of_two_forms_is_kept(study):
    study.write("forms.csv", "participant_id,date,mmse\na,2020-04-01,22\na,2020-01-10,28\n")
    tables = study.read_table("participant_id,date\na,2020-01-01\n", 'join = ["forms.csv"]')
    assert tables["visits"]["mmse"].item() == 28
    assert found(tables) == [(2, "mmse", "22.0", "superseded")]


def test_a_longitudinal_table_needs_a_visit_key(study):
    rows = "".join(f"p{person},{age}\n" for person in range(6) for age in (70, 71))
    with pytest.raises(SourceError, match="Map visit_id or date"):
        study.read_table("participant_id,age\n" + rows)


def test_a_row_with_an_unreadable_date_does_not_spoil_another_visit(study):
    tables = study.read_table("participant_id,date,age,mmse\na,2020-01-01,70,28\na,soon,71,22\n")
    assert tables["visits"].select("visit_id", "mmse").rows() == [("2020-01-01", 28), ("undated-1", 22)]


def test_apoe(study):
    tables = study.read_table(
        "participant_id,apoe_genotype,apoe4_carrier\na,E4E3,\nb,2/3,\nc,44,\nd,,no\ne,,yes\nf,,\n"
    )
    expected = [(1, True), (0, False), (2, True), (0, False), (None, True), (None, None)]
    assert tables["participants"].select("apoe4_count", "apoe4_carrier").rows() == expected


def test_ids_that_differ_by_leading_zeros_are_different_people_and_the_user_is_told(study):
    tables = study.read_table("participant_id,age\n007,70\n7,80\n")
    assert tables["participants"].height == 2
    assert "leading zeros" in tables["notes"][0]


def harmonised(tmp_path, **columns):
    class Given(Adapter):
        name = "given"

        def read(self, reader):
            yield Records(pl.DataFrame({"participant_id": ["a"], **columns}))

    return harmonise(Given(path=tmp_path), tmp_path, BUILT_IN).tables


def test_an_adapters_own_frames_are_checked_too(tmp_path):
    tables = harmonised(tmp_path, mmse=[98], apoe4_count=[1.6], sex=["F"], age=[float("nan")])
    assert [row[0] for row in found(tables, "variable")] == ["apoe4_count", "mmse", "sex"]
    assert tables["visits"].select("age", "mmse").row(0) == (None, None)


@pytest.mark.parametrize(
    ("columns", "message"), [({"mms": [1]}, "not variables: mms"), ({"age": ["70"]}, "age as String")]
)
def test_an_adapter_that_breaks_the_contract_is_named(tmp_path, columns, message):
    with pytest.raises(PluginError, match=f"given.*{message}"):
        harmonised(tmp_path, **columns)


@pytest.mark.parametrize("name", ["group", "visit_date"])
def test_a_variable_of_ones_own_may_have_a_common_name(study, name):
    study.write("more.csv", "participant_id,date,mmse\na,2020-01-05,28\n")
    tables = study.read_table(f"participant_id,date,{name}\na,2020-01-01,7\n", f'join = "more.csv"\n[variables.{name}]')
    assert tables["visits"].select(name, "mmse").rows() == [(7, 28)]
