"""Units, codes, missing codes, expressions and patterns."""

import datetime as dt

import polars as pl
import pytest

from cohortex import SourceError, StudyError
from cohortex.tables.expression import Expression
from studies import found


def mapped(study, content, columns):
    return study.read_table(content, "[cohorts.c.columns]\n" + columns)


def test_units(study):
    columns = """cholesterol_mmol_l = { column = "TC", unit = "mg/dl" }
    etiv = { column = "ICV", unit = "cm³" }
    weight_kg = { column = "W", unit = "lb" }
    height_cm = { column = "H", unit = "in" }"""
    tables = mapped(study, "participant_id,TC,ICV,W,H\na,193.35,1344,150,65\n", columns)
    visit = tables["visits"].row(0, named=True)
    assert visit["cholesterol_mmol_l"] == pytest.approx(5)
    assert visit["bmi"] == pytest.approx(703.07 * 150 / 65**2, rel=1e-5)
    assert tables["scans"]["etiv"].item() == 1_344_000


def test_missing_codes_belong_to_their_column(study):
    tables = mapped(
        study,
        "participant_id,age,MMS\na,98,98.0\nb,70,refused\n",
        'mmse = { column = "MMS", missing = [98, "Refused"] }',
    )
    assert tables["visits"].select("age", "mmse").rows() == [(98, None), (70, None)]
    assert found(tables) == []


def test_a_number_that_the_codes_leave_out_is_not_read_as_itself(study):
    columns = """education_years = { column = "E", codes = { 1 = 6, 2 = 9 } }
    scd = { column = "S", codes = { 1 = true, 2 = false } }"""
    tables = mapped(study, "participant_id,E,S\na,1.0,2\nb,9,0\nc,,yes\n", columns)
    assert tables["participants"]["education_years"].to_list() == [6, None, None]
    assert tables["visits"]["scd"].to_list() == [False, None, True]
    assert found(tables) == [(3, "education_years", "9", "unknown code"), (3, "scd", "0", "unknown code")]


def test_a_code_with_a_point_needs_no_quotes(study):
    tables = mapped(study, "participant_id,CDR\na,0.5\n", 'diagnosis = { column = "CDR", codes = { 0.5 = "mci" } }')
    assert tables["visits"]["diagnosis"].item() == "mci"


def test_sex_is_never_guessed_from_numbers(study):
    tables = study.read_table("participant_id,sex\na,1\nb,0\nc,FEMALE\n")
    assert tables["participants"]["sex"].to_list() == [None, None, "female"]
    assert "Most values of sex were set aside: unknown code" in tables["notes"][0]


def test_bad_values_become_findings_with_their_person_file_and_row(study):
    content = "participant_id,age,mmse,cdr_global,apoe4_count,bmi\na,70,31,0.7,1.5,inf\nb,old,0,0.5,2,25\n,71,5,0,0,25\n1.2E+11,,,,,\n"
    tables = study.read_table(content)
    assert found(tables, "participant_id", "file", "row", "variable", "value", "reason") == [
        ("a", "t.csv", 2, "apoe4_count", "1.5", "out of range"),
        ("a", "t.csv", 2, "bmi", "inf", "out of range"),
        ("a", "t.csv", 2, "cdr_global", "0.7", "out of range"),
        ("a", "t.csv", 2, "mmse", "31", "out of range"),
        ("b", "t.csv", 3, "age", "old", "not a number"),
        (None, "t.csv", 4, None, None, "no participant id"),
        (None, "t.csv", 5, "participant_id", "1.2E+11", "damaged identifier"),
        (None, "t.csv", 5, None, None, "no participant id"),
    ]
    assert tables["visits"].select("age", "mmse", "cdr_global").rows() == [(70, None, None), (None, 0, 0.5)]


def test_arithmetic_means_and_fallbacks(study):
    columns = """systolic_mmhg = { expr = '(SBP1 + "sbp 2") / 2', missing = [888] }
    diastolic_mmhg = [{ mean = ["D1", "D2"] }, "D3"]"""
    content = "participant_id,SBP1,SBP_2,D1,D2,D3\na,141,140,80,85,60\nb,120,888,,70,60\nc,x,120,,,60\n"
    tables = mapped(study, content, columns)
    assert tables["visits"].select("systolic_mmhg", "diastolic_mmhg").rows() == [(140.5, 82.5), (None, 70), (None, 60)]
    assert found(tables) == [(4, "systolic_mmhg", "x", "not a number")]


def test_an_else_branch_gives_nothing_to_an_empty_or_unreadable_cell(study):
    columns = """diagnosis = { expr = "CASE WHEN CDR > 0 THEN 'dementia' ELSE 'unimpaired' END" }
    scd = { expr = "Complaint IN ('memory', 'both')" }"""
    tables = mapped(study, "participant_id,CDR,Complaint\na,0.5,both\nb,0,mood\nc,,\nd,?,memory\n", columns)
    assert tables["visits"].select("diagnosis", "scd").rows() == [
        ("dementia", True),
        ("unimpaired", False),
        (None, None),
        (None, True),
    ]


def test_patterns(study):
    columns = """participant_id = { column = "Scan", pattern = 'S_\\d+' }
    visit_id = { column = "Scan", pattern = 'MR(\\d)' }"""
    tables = mapped(study, "Scan,age\nS_01_MR1,70\nS_01_MR2,71\nphantom,0\n", columns)
    assert tables["visits"].select("participant_id", "visit_id").rows() == [("S_01", "1"), ("S_01", "2")]
    assert (4, "participant_id", "phantom", "does not fit the pattern") in found(tables)


@pytest.mark.parametrize(
    ("born", "expected"),
    [
        ("03/1940", dt.date(1940, 3, 15)),
        ("/1940", dt.date(1940, 7, 1)),
        ("194003", dt.date(1940, 3, 15)),
        ("25/03/40", dt.date(1940, 3, 25)),
    ],
)
def test_birth_dates_give_the_age(study, born, expected):
    tables = study.read_table(f"participant_id,birth_date,date\na,{born},2010-07-01\n")
    assert tables["participants"]["birth_date"].item() == expected
    assert tables["visits"]["age"].item() == (dt.date(2010, 7, 1) - expected).days / 365.25


def test_a_date_column_has_one_format(study):
    tables = study.read_table(
        "participant_id,date\na,25/03/2020\nb,04/05/2020\nc,30/03/2020\nd,03/28/2020\ne,31/02/2020\n"
    )
    assert tables["visits"]["date"].to_list()[:2] == [dt.date(2020, 3, 25), dt.date(2020, 5, 4)]
    assert found(tables, "row", "reason") == [(5, "not a date"), (6, "not a date")]


def test_every_missing_column_is_named_at_once(study):
    with pytest.raises(SourceError, match=r"t\.csv has no column 'Agee' \(nearest: Age\) for age; 'X' for mmse"):
        mapped(study, "participant_id,Age\na,70\n", 'age = "Agee"\nmmse = { expr = "X + Age" }')


def test_a_study_can_add_a_variable(study):
    tables = study.read_table("participant_id,ptau\na,3.5\nb,-1\n", "[variables.ptau]\nplausible = [0, 100]")
    assert tables["visits"]["ptau"].to_list() == [3.5, None]


def test_a_mean_leaves_out_an_impossible_reading(study):
    columns = 'systolic_mmhg = { mean = ["S1", "S2", "S3"] }\nheight_cm = { mean = ["H1", "H2"], unit = "m" }'
    tables = mapped(study, "participant_id,S1,S2,S3,H1,H2\na,120,124,0,1.5,2\n", columns)
    assert tables["visits"].select("systolic_mmhg", "height_cm").rows() == [(122, 175)]
    assert found(tables) == [(2, "systolic_mmhg", "0", "out of range")]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("65 <= A < 80", "chains comparisons"),
        ("B = 1 AND 80.5 > A + 1 >= 64.5", "chains comparisons"),
        ("A > 60 & B < 24", "chains comparisons"),
        ("A > 65 B", "no operator, such as AND, before B"),
        ("A > 60 AND 'B' <> 'mci'", "'B' in single quotes"),
        ("A = NULL", "IS NULL"),
        ("A BETWEEN 80 AND 65", "greater end"),
        ("SUM(A) > 1", "whole column"),
    ],
)
def test_valid_sql_that_is_surely_a_slip_is_refused(study, condition, message):
    with pytest.raises(StudyError, match=message):
        mapped(study, "participant_id,A,B\na,90,1\n", f'scd = {{ expr = "{condition}" }}')


def test_words_in_an_expression_match_as_codes_do_and_one_that_matches_nothing_is_pointed_out(study):
    columns = """diagnosis = { expr = "CASE WHEN G IN ('Demented', '2') THEN 'dementia' WHEN G = 'None' THEN 'unimpaired' WHEN G = 'Mlid' THEN 'mci' END" }
    scd = { expr = "S = '+' AND S <> '-'" }"""
    tables = mapped(study, "participant_id,G,S\na,demented,+\nb,2.0,-\nc,none,NA\n", columns)
    assert tables["visits"].select("diagnosis", "scd").rows() == [
        ("dementia", True),
        ("dementia", False),
        ("unimpaired", None),
    ]
    assert tables["notes"] == ["An expression looks for 'Mlid' in G, but t.csv has no such cell."]


def test_missing_codes_as_people_type_them(study):
    content = "participant_id,M\na,.\nb,3\n"
    assert mapped(study, content, 'mmse = { column = "M", missing = ["."] }')["visits"]["mmse"].to_list() == [None, 3]
    with pytest.raises(StudyError, match="not one code"):
        mapped(study, content, 'mmse = { column = "M", missing = "3, 4" }')


def test_conditions_can_be_joined_and_compared(study):
    columns = 'scd = { expr = "(A > 60) = (B < 2) AND A BETWEEN 50 AND 80" }'
    tables = mapped(study, "participant_id,A,B\na,70,1\nb,70,3\nc,90,1\n", columns)
    assert tables["visits"]["scd"].to_list() == [True, False, False]


def test_two_digit_years_that_may_come_first(study):
    content = "participant_id,date\na,21/03/04\nb,19/05/31\n"
    with pytest.raises(SourceError, match='date_format = "%y/%m/%d"'):
        study.read_table(content)
    assert study.read_table(content, 'date_format = "%y/%m/%d"')["visits"]["date"].to_list() == [
        dt.date(2021, 3, 4),
        dt.date(2019, 5, 31),
    ]
    assert study.read_table("participant_id,date\na,21/03/04\n")["visits"]["date"].item() == dt.date(2004, 3, 21)


def test_every_open_question_about_a_file_is_asked_at_once(study):
    with pytest.raises(SourceError, match=r"(?s)(date_format.*decimal|decimal.*date_format)"):
        study.read_table("participant_id;date;etiv\na;01/02/2020;1,234\n")


def test_text_is_not_ordered_by_the_alphabet_and_a_missing_code_is_no_word(study):
    with pytest.raises(SourceError, match="cannot be computed"):
        mapped(study, "participant_id,G\na,100\n", """diabetes = { expr = "G >= '65'" }""")
    tables = mapped(
        study, "participant_id,G\na,9\nb,2.1\nc,2.10\n", """diabetes = { expr = "G IN ('2.1', '9')", missing = [9] }"""
    )
    assert tables["visits"]["diabetes"].to_list() == [None, True, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a / b > 1", [True, None, None]),
        ("LN(b - 1) > 0", [False, None, None]),
        ("SQRT(b - 1) >= 0", [True, None, None]),
        ("LOG(2, a + 1) + LOG(3, 9)", [5, 2, 3]),
        ("CAST(a + 0.0001 AS FLOAT) / 1 = CAST(a + 0.0001 AS DOUBLE)", [True] * 3),
        ("CAST(a + 0.0001 AS NUMERIC) / 1 > a", [True] * 3),
    ],
)
def test_undefined_arithmetic_is_null_in_any_expression_and_a_logarithm_takes_its_base_first(text, expected):
    rows = pl.DataFrame({"a": [7, 0, 1], "b": [2, 0, 0]})
    assert rows.select(Expression(text).expr).to_series().to_list() == pytest.approx(expected)


def test_the_lowest_points_of_a_scale_are_not_read_as_no_and_yes(study):
    columns = {"depression": [0, 0, 1, 1, 2, 5] * 5, "tia": [0, 0, 0, 1, 2, 9] * 5}
    tables = study.read_table(pl.DataFrame({"participant_id": range(30), "age": 70, **columns}))
    assert tables["visits"].get_column("depression", default=pl.Series([])).count() == 0
    assert "Most values of depression were set aside" in tables["notes"][0]
    assert (tables["visits"]["tia"].count(), tables["visits"]["tia"].sum()) == (20, 5)
