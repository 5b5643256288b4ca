"""Scans and forms find their visits."""

import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortex.harmonise.clocks import FOLLOW_UP
from cohortex.harmonise.matching import match_visits
from studies import found

DAY = dt.date(2020, 1, 1)
VISITS = "participant_id,visit_id,date,age\na,bl,2020-01-01,70\na,m12,2020-12-26,71\nb,bl,2020-01-01,80\n"


def with_scans(study, scans, settings=""):
    study.write("scans.csv", scans)
    return study.read_table(VISITS, 'join = ["scans.csv"]\n' + settings)


@pytest.mark.parametrize(
    ("person", "days", "visit", "gap"),
    [
        ("a", 10, "bl", 10),
        ("a", 180, "bl", 180),
        ("a", 181, "m12", -179),
        ("b", -183, "bl", -183),
        ("b", 184, "2020-07-03", 0),
    ],
)
def test_a_scan_joins_the_nearest_visit_in_the_window_or_gets_its_own(study, person, days, visit, gap):
    tables = with_scans(study, f"participant_id,date,etiv\n{person},{DAY + dt.timedelta(days)},1500000\n")
    assert tables["scans"].select("visit_id", "gap_days").row(0) == (visit, gap)
    assert tables["scans"]["age"].item() == pytest.approx({"a": 70, "b": 80}[person] + days / 365.25, abs=0.02)


def test_the_window_is_a_setting(study):
    tables = with_scans(study, "participant_id,date,etiv\nb,2020-02-01,1500000\n", "window_days = 30")
    assert tables["scans"]["visit_id"].item() == "2020-02-01"


def test_an_undated_scan_joins_an_only_visit_and_otherwise_needs_a_visit_id(study):
    tables = with_scans(study, "participant_id,etiv\na,1500000\nb,1400000\n")
    assert tables["scans"].select("participant_id", "visit_id", "age").rows() == [("b", "bl", 80)]
    assert found(tables, "participant_id", "file", "row", "reason") == [("a", "scans.csv", 2, "no visit")]


def test_scans_years_apart_do_not_share_an_undated_visit(study):
    study.write(
        "scans.csv", "participant_id,date,etiv\na,2020-01-01,1500000\na,2024-01-01,1500000\nb,2020-01-01,1500000\n"
    )
    tables = study.read_table("participant_id,age\na,70\nb,80\n", 'join = ["scans.csv"]')
    assert tables["scans"].select("participant_id", "age").rows() == [("a", None), ("a", None), ("b", 80)]


def test_one_scan_a_visit_is_selected(study):
    scans = """participant_id,scan_id,date,qc,etiv,volume_brainstem
a,failed,2020-01-01,fail,1500000,20000
a,incomplete,2020-01-02,pass,1500000,
a,far,2020-03-01,pass,1500000,20000
a,near,2020-02-01,pass,1500000,20000
b,only,2020-01-01,,1500000,20000
"""
    assert with_scans(study, scans)["scans"].filter("selected")["scan_id"].to_list() == ["near", "only"]


def test_the_nearest_pet_gives_the_visit_its_amyloid_status(study):
    tables = with_scans(study, "participant_id,date,centiloid,amyloid_positive\nb,2020-05-01,40,1\nb,2020-01-05,-4,0\n")
    assert tables["pet"].select("centiloid", "positive").rows() == [(-4, False), (40, True)]
    assert tables["visits"]["amyloid_positive"].to_list() == [None, None, False]


def test_undated_visits_are_ordered_by_the_numbers_in_their_ids(study):
    tables = study.read_table("participant_id,visit_id\na,m120\na,m24\na,bl\na,m6\n")
    assert tables["visits"].select("visit_id", "visit_number").rows() == [("bl", 1), ("m6", 2), ("m24", 3), ("m120", 4)]


@given(
    visits=st.sets(st.integers(0, 900), max_size=5),
    forms=st.lists(st.integers(0, 900), min_size=1, max_size=6),
    window=st.integers(0, 200),
)
def test_matching_agrees_with_a_search_of_every_visit(visits, forms, window):
    days = [*visits, *forms]
    events = pl.DataFrame(
        {
            "date": [DAY + dt.timedelta(day) for day in days],
            "visit_id": pl.Series([*(f"v{day}" for day in visits), *[None] * len(forms)], dtype=pl.String),
        }
    ).with_columns(participant_id=pl.lit("a"), is_visit=pl.col("visit_id").is_not_null(), priority=0)
    events = events.with_columns(pl.lit(None, pl.Float64).alias(FOLLOW_UP.column))
    visit_ids, all_visits = match_visits(events, window)
    dates = dict(all_visits.select("visit_id", "date").rows())
    for day, visit_id in zip(forms, visit_ids[len(visits) :], strict=True):
        near = sorted((abs(day - visit), visit) for visit in visits if abs(day - visit) <= window)
        assert visit_id == f"v{near[0][1]}" if near else not visit_id.startswith("v")
        assert abs((dates[visit_id] - DAY).days - day) <= window
