"""Follow-up to dementia from each of its three sources."""

import datetime as dt

import polars as pl
import pytest

from cohortex.dictionary import BUILT_IN
from cohortex.scoring.dementia_follow_up import dementia_follow_up
from cohortex.scoring.rows import CohortRows


def follow(study, text, *, visit=1, inputs=(), records_end=None):
    """Return the follow-up from each person's nth visit in a table."""
    tables = study.read_table(pl.read_csv(text.replace(" ", "").strip().encode(), infer_schema=False))
    cohort = CohortRows("c", {name: tables[name].lazy() for name in BUILT_IN.tables}, BUILT_IN, records_end=records_end)
    baseline = tables["visits"].group_by("participant_id", maintain_order=True).agg(pl.col("visit_id").get(visit - 1))
    return dementia_follow_up(baseline, cohort, inputs)


def rounded(found):
    return found.rows.with_columns(pl.col("years", "window").round(2)).rows()


NOT_AT_RISK = (None, None, None)


def test_stated_events_are_codes_or_words_and_dementia_at_baseline_is_not_at_risk(study):
    found = follow(
        study,
        """participant_id,years_to_event,event,diagnosis
        a,4,0,mci
        b,3,1,
        c,2,2.0,
        d,5,None,
        e,1,Dementia,dementia
        f,0,dementia,""",
    )
    assert rounded(found) == [(4, 0, 0), (3, 1, 0), (2, 2, 0), (5, 0, 0), NOT_AT_RISK, (0, 1, 0)]
    assert found.knows_deaths
    assert found.reason is None
    assert found.caution.startswith("Dementia at time 0")


def test_stated_times_are_shortened_for_a_later_baseline(study):
    table = """participant_id,follow_up_years,years_to_event,event
        a,0,5,1
        a,2,5,1
        b,0,1,1
        b,2,1,1
        c,0,9,0
        c,3,9,0"""
    assert rounded(follow(study, table, visit=2)) == [(3, 1, 0), NOT_AT_RISK, (6, 0, 0)]


def test_times_from_ages_with_decimals_are_whole_where_they_should_be(study):
    """As floats, 64.1 - 63.1 is under 1 and 64.4 - 63.4 is over it."""
    table = """participant_id,visit_id,age,diagnosis
        a,1,63.1,mci
        a,2,64.1,mci
        b,1,63.4,mci
        b,2,64.4,dementia
        c,1,60,mci
        c,2,60.7,mci
        c,3,61.3,dementia"""
    assert follow(study, table).rows.rows() == [(1, 0, 0), (0.5, 1, 1), (1, 1, 0.6)]


def test_a_stated_time_that_is_shortened_is_whole_where_it_should_be(study):
    table = """participant_id,visit_id,age,years_to_event,event
        a,1,70,2.3,0
        a,2,71.3,2.3,0
        b,1,63.1,1,1
        b,2,64.1,1,1"""
    assert follow(study, table, visit=2).rows.rows() == [(1, 0, 0), NOT_AT_RISK]


@pytest.mark.parametrize("others", [",0", ",", "3,"])
def test_times_for_only_those_with_dementia_give_a_reason(study, others):
    rows = [f"{person},{'2,1' if person < 6 else others}" for person in range(12)]
    assert "A risk" in follow(study, "\n".join(["participant_id,years_to_event,event", *rows])).reason


def test_a_score_that_uses_the_outcome_gives_a_reason(study):
    found = follow(study, "participant_id,years_to_event,event\na,4,0\nb,2,1", inputs=["years_to_event"])
    assert "known only after baseline" in found.reason


def test_follow_up_by_visits_leaves_out_anyone_who_ever_had_dementia(study):
    table = """participant_id,follow_up_years,diagnosis
        a,0,unimpaired
        a,1,mci
        a,3,dementia
        b,0,dementia
        b,1,mci
        b,2,dementia"""
    assert rounded(follow(study, table, visit=2)) == [(1, 1, 2), NOT_AT_RISK]


def test_follow_up_begins_at_a_later_scan_only_for_a_score_that_uses_it(study):
    table = """participant_id,date,scan_date,etiv,dementia_date
        a,2010-01-01,2010-04-02,1500000,2012-01-01
        b,2010-01-01,2010-04-02,1500000,2010-02-06
        c,2010-01-01,2009-12-01,1500000,"""
    end = dt.date(2015, 1, 1)
    assert rounded(follow(study, table, records_end=end)) == [(2, 1, 0), (0.1, 1, 0), (5, 0, 0)]
    assert rounded(follow(study, table, records_end=end, inputs=["etiv"])) == [(1.75, 1, 0), NOT_AT_RISK, (5, 0, 0)]


def test_a_later_height_gives_no_bmi_at_baseline(study):
    rows = {"follow_up_years": [2, 0, 1], "height_cm": [None, None, 200], "weight_kg": [80, 90, 100]}
    visits = study.read_table(pl.DataFrame(rows).with_columns(participant_id=pl.lit("a")))["visits"]
    assert visits.sort("visit_number")["bmi"].to_list() == [None, 25, 20]


def test_a_column_of_events_without_times_is_not_read_by_its_name(study):
    tables = study.read_table(pl.DataFrame({"participant_id": ["a", "b"], "event": "baseline_arm_1", "mmse": 28}))
    assert tables["findings"].is_empty()
