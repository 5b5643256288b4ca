"""Cohorts without dates: the order of visits, rows that are no visits, and matching by the time in follow-up."""

import pytest

from studies import found


def order(study, rows, columns="visit_id"):
    """Return one person's visits in their stored order, and the notes."""
    tables = study.read_table(f"participant_id,{columns}\n" + "".join(f"a,{row}\n" for row in rows))
    assert tables["visits"]["visit_number"].to_list() == list(range(1, len(rows) + 1))
    return tables["visits"]["visit_id"].to_list(), " ".join(tables["notes"])


@pytest.mark.parametrize(
    "names",
    [
        "sc bl m06 y1 m18 y2",
        "prescreening_arm_2 screening_arm_2 enrolment_arm_2 baseline_arm_2 week_2_arm_2 month_1_arm_2 end_of_study_arm_2",
        "day_minus_7 Baseline 10days 6wk 3mo 1y 1y6m 2yr EOT final",
        "ses-baseline ses-sixMonths ses-twoYears",
        "visit_9_week_50 visit_10_month_13 closeout",
        "V1 V2 V2.5 V10",
        "baseline followup followup2 followup10",
        "pre post",
        "first second third fourth",
        "S07_MR2 S07_MR11",
    ],
)
def test_names_tell_the_order_of_rows_that_were_sorted_or_reversed(study, names):
    expected = names.split()
    for rows in (sorted(expected), expected[::-1]):
        assert order(study, rows) == (expected, "")


@pytest.mark.parametrize(
    "names", ["spring autumn", "m12 visit3 m6", "20/01/2019 03/02/2020", "bl unscheduled m6", "12Dec2019 01Jan2020"]
)
def test_names_that_do_not_tell_leave_the_order_to_the_rows_and_the_user_is_told(study, names):
    visits, notes = order(study, names.split())
    assert visits == names.split()
    assert "1 person, so it was taken from the order of the rows" in notes


def test_times_outrank_names_and_rows(study):
    columns = "visit_id,follow_up_years,age"
    assert order(study, ["b,2.5,72", "c,0,70", "a,0.5,70"], columns) == (["c", "a", "b"], "")
    assert order(study, ["b,,72", "c,,70", "a,,71"], columns) == (["c", "a", "b"], "")
    assert order(study, ["m6,,70", "y1,,71", "bl,,70"], "visit_id,mmse,age")[0] == ["bl", "m6", "y1"]


@pytest.mark.parametrize(
    ("rows", "columns", "expected"),
    [
        (["v1,1", "v2,0"], "visit_id,follow_up_years", ["v2", "v1"]),
        (["x,0,75", "y,1,70"], "visit_id,follow_up_years,age", ["x", "y"]),
        (["m6", "bl", "final"], "visit_id", ["bl", "m6", "final"]),
        (["v1,2021-01-01", "v2,", "v3,2020-01-01"], "visit_id,date", ["v3", "v1", "v2"]),
    ],
)
def test_evidence_that_disagrees_is_pointed_out(study, rows, columns, expected):
    visits, notes = order(study, rows, columns)
    assert visits == expected
    assert "disagree about their order" in notes


def test_a_visit_without_a_date_takes_the_place_that_its_name_gives_it(study):
    assert order(study, ["bl,2020-01-01", "m12,2021-01-01", "m6,"], "visit_id,date") == (["bl", "m6", "m12"], "")


def test_follow_up_alone_tells_visits_apart(study):
    rows = "".join(f"p{person},{years},{mmse}\n" for person in range(6) for years, mmse in ((2, 21), (0, 27)))
    visits = study.read_table("participant_id,follow_up_years,mmse\n" + rows)["visits"]
    assert visits.select("visit_id", "mmse").rows() == [("day-0", 27), ("day-730", 21)] * 6
    assert study.read_table("participant_id,follow_up_years\na,3\nb,4\n")["visits"]["visit_id"].to_list() == ["1", "1"]


@pytest.mark.parametrize("event", ["", "registry_arm_1"])
def test_a_row_that_only_describes_the_person_is_no_visit_unless_it_is_their_only_one(study, event):
    tables = study.read_table(
        f"participant_id,visit_id,sex,site,moca\na,{event},F,York,\na,1,,,25\na,2,,Hull,\nb,{event},M,York,\n"
    )
    assert tables["visits"].select("participant_id", "visit_id", "site").rows() == [
        ("a", "1", "York"),
        ("a", "2", "Hull"),
        ("b", event or "undated-1", "York"),
    ]
    assert tables["participants"]["sex"].to_list() == ["female", "male"]
    assert (found(tables), tables["notes"]) == ([], [])


def test_a_table_of_people_beside_a_table_of_visits_loses_nothing(study):
    study.write("tests.csv", "participant_id,visit_id,moca\na,1,25\na,2,23\n")
    tables = study.read_table("participant_id,sex\na,F\n", 'join = "tests.csv"')
    assert (tables["visits"]["moca"].to_list(), found(tables)) == ([25, 23], [])


def test_empty_visits_stay_where_no_row_is_set_apart_for_the_person(study):
    assert study.read_table("participant_id,sex,age\na,F,\nb,M,70\n")["visits"].height == 2
    assert study.read_table("participant_id,visit_id,sex,moca\na,1,F,25\na,2,F,\n")["visits"].height == 2


def joined(study, content):
    study.write("more.csv", content)
    visits = "participant_id,visit_id,follow_up_years,age\na,first,0,60\na,second,2,62\n"
    timing = 'columns.follow_up_years = { column = "day", unit = "days" }'
    return study.read_table(visits, f'[[cohorts.c.join]]\npath = "more.csv"\n{timing}')


@pytest.mark.parametrize(("table", "column", "value"), [("scans", "etiv", 1500000), ("pet", "centiloid", 30)])
def test_scans_join_the_visit_nearest_in_follow_up(study, table, column, value):
    days = (20, 183, 300, 700)
    tables = joined(study, f"participant_id,day,{column}\n" + "".join(f"a,{day},{value + day / 10}\n" for day in days))
    assert tables[table]["visit_id"].to_list() == ["first", "first", "day-300", "second"]
    assert tables[table]["gap_days"].to_list() == pytest.approx([20, 183, 0, -30.5], abs=0.5)
    assert tables[table]["age"].to_list() == pytest.approx([60 + day / 365.25 for day in days], abs=0.002)
    assert tables["visits"]["follow_up_years"].to_list() == pytest.approx([0, 300 / 365.25, 2])
    assert (found(tables), tables["notes"]) == ([], [])


def test_the_form_nearest_in_follow_up_gives_the_visit_its_value(study):
    tables = joined(study, "participant_id,day,moca\na,640,22\na,730,24\n")
    assert tables["visits"].select("follow_up_years", "moca").rows() == [(0, None), (2, 24)]
    assert found(tables) == [(2, "moca", "22.0", "superseded")]
