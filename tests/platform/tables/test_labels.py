"""What a file says of its own values is honoured: labels, date formats, short numbers and lists."""

import datetime as dt
import json
import struct
from types import SimpleNamespace

import polars as pl
import pyreadstat
import pytest

from cohortex import SourceError
from studies import found

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


def read(study, columns, labels=None, settings="", suffix="sav", **details):
    people = len(next(iter(columns.values())))
    frame = pl.DataFrame({"participant_id": [f"p{number}" for number in range(people)]} | columns)
    details |= {"variable_value_labels": labels} if labels else {}
    WRITERS[suffix](frame, study.folder / f"t.{suffix}", **details)
    return study.harmonise(f'path = "t.{suffix}"\n{settings}')


def values(tables, name):
    return tables["visits" if name in tables["visits"].columns else "participants"][name].to_list()


def test_encoded_ids_visits_and_sites_are_their_labels(study):
    pyreadstat.write_dta(
        pl.DataFrame({"participant_id": [1, 2], "visit_id": [1, 1], "moca": [11, 22]}),
        study.folder / "more.dta",
        variable_value_labels={"participant_id": {1: "B7", 2: "C3"}, "visit_id": {1: "m12"}},
    )
    labels = {"participant_id": {1: "A9", 2: "B7", 3: "C3"}, "visit_id": {2: "m12"}, "site": {1: "Oslo", 9: "Unknown"}}
    columns = {"participant_id": [1, 2, 3], "visit_id": [2, 2, 2], "site": [1, 9, 4]}
    tables = read(study, columns, labels, 'join = "more.dta"', "dta")
    assert tables["visits"].select("participant_id", "visit_id", "site", "moca").rows() == [
        ("A9", "m12", "Oslo", None),
        ("B7", "m12", None, 11),
        ("C3", "m12", "4", 22),
    ]


def test_a_label_that_two_people_share_is_refused(study):
    with pytest.raises(SourceError, match="same label"):
        read(study, {"participant_id": [1, 2]}, {"participant_id": {1: "Lee", 2: "Lee"}})


@pytest.mark.parametrize(
    ("name", "cells", "labels", "expected", "reasons"),
    [
        ("age", [70, 99, 98], {99: "Don't know", 98: "Not assessed / no visit"}, [70, None, None], []),
        ("age", [70, 99], {99: "keine Angabe"}, [70, None], ["not a number"]),
        ("age", [70, 90, 99], {90: "90 or older", 99: "99 or older"}, [70, 90, 99], []),
        ("mmse", [1, 2, 3], {1: "18", 2: "27", 3: "NA"}, [18, 27, None], []),
        ("trails_b_s", [80, 300], {300: "Time limit reached"}, [80, 300], []),
        ("cdr_global", [0, 0.5], {0: "None", 0.5: "Questionable"}, [0, 0.5], []),
        ("cdr_global", [1, 2], {1: "0 - None", 2: "0.5 - Questionable"}, [0, 0.5], []),
        ("education_years", [12, 16], {12: "12 years", 16: "16 years"}, [12, 16], []),
        ("diabetes", [1, 2, 8], {1: "1 = Yes", 2: "2 = No", 8: "Refused"}, [True, False, None], []),
        ("diabetes", [0, 1], {0: "Diabetic", 1: "Healthy"}, [None, None], ["unknown code"] * 2),
        ("scd", [1, 2], {1: "Decline reported", 2: "No"}, [None, False], ["unknown code"]),
    ],
)
def test_labelled_values(study, name, cells, labels, expected, reasons):
    tables = read(study, {name: [float(cell) for cell in cells]}, {name: labels})
    assert values(tables, name) == expected
    assert [reason for (reason,) in found(tables, "reason")] == reasons


def test_numbered_groups_are_no_measurement_until_the_mapping_says_what_they_are(study):
    given = {"school": [1.0, 3.0]}, {"school": {1: "Primary", 2: "Secondary", 3: "University"}}
    with pytest.raises(SourceError, match=r"look like codes and not like education_years"):
        read(study, *given, 'columns.education_years = "school"')
    tables = read(study, *given, 'columns.education_years = { column = "school", codes = { 1 = 6, university = 16 } }')
    assert values(tables, "education_years") == [6, 16]


def test_expressions_and_means_see_labels_too(study):
    columns = {"dx": [1.0, 2.0, 9.0], "first": [120.0, 99.0, 130.0], "second": [130.0, 140.0, 99.0]}
    labels = {"dx": {1: "Control", 2: "AD", 9: "Unknown"}, "first": {99: "Refused"}, "second": {99: "Refused"}}
    settings = """
        columns.reports_dementia = { expr = "dx = 'ad'" }
        columns.scd = { expr = "dx > 1" }
        columns.systolic_mmhg = { mean = ["first", "second"] }"""
    assert read(study, columns, labels, settings)["visits"].select(
        "reports_dementia", "scd", "systolic_mmhg"
    ).rows() == [(False, False, 125), (True, True, 140), (None, None, 130)]


def test_a_sas_file_takes_its_labels_from_the_catalogue_beside_it(study, monkeypatch):
    # No open library writes a catalogue, so its reader is stood in for.
    catalogue = SimpleNamespace(value_labels={"YESNO": {1.0: "No", 2.0: "Yes"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalogue))
    study.write("formats.sas7bcat", b"")
    tables = read(study, {"stroke": [1.0, 2.0]}, suffix="xpt", variable_format={"stroke": "YESNO8."})
    assert values(tables, "stroke") == [False, True]


def test_a_bids_table_takes_levels_and_units_from_its_json_file_and_is_read_again_when_that_changes(study):
    study.write("t.tsv", "participant_id\tsex\tage\nsub-1\t0\t840\nsub-2\t1\t900\n")
    study.configure('[cohorts.c]\nadapter = "table"\npath = "t.tsv"')
    for sexes in (["male", "female"], ["female", "male"]):
        levels = {"0": sexes[0], "1": {"Description": sexes[1]}}
        study.write("t.json", json.dumps({"sex": {"Levels": levels}, "age": {"Units": "month"}}))
        study.run()
        query = "SELECT sex, age FROM visits JOIN participants USING (participant_id) ORDER BY age"
        assert study.sql(query) == [(sexes[0], 70), (sexes[1], 75)]


DAY = dt.date(2017, 8, 23)
SAS_DAYS = (DAY - dt.date(1960, 1, 1)).days
SPSS_SECONDS = (DAY - dt.date(1582, 10, 14)).days * 86400


@pytest.mark.parametrize(
    ("suffix", "form", "number"),
    [
        *(("xpt", form, SAS_DAYS) for form in ("DATE9.", "E8601DA10.", "JULIAN7.", "YYMMDDN8.", "WEEKDATE29.")),
        *(("xpt", form, SAS_DAYS * 86400 + 86399) for form in ("DATETIME20.", "DTDATE9.", "B8601DT15.", "DATEAMPM22.")),
        *(("dta", form, SAS_DAYS) for form in ("%td", "%dD_m_Y", "%-tdCCYY-NN-DD")),
        *(("dta", form, SAS_DAYS * 86400e3 + 5e7) for form in ("%tc", "%tCCCYY.NN.DD_HH:MM")),
        *(("sav", form, SPSS_SECONDS) for form in ("DATE11", "ADATE10", "SDATE10", "YMDHMS19", "MOYR8")),
    ],
)
def test_date_formats(study, suffix, form, number):
    tables = read(study, {"date": [float(number)]}, suffix=suffix, variable_format={"date": form})
    assert values(tables, "date") == [DAY]


def test_a_stata_month_of_birth_before_1960(study):
    tables = read(study, {"birth_date": [-13.0]}, suffix="dta", variable_format={"birth_date": "%tm"})
    assert values(tables, "birth_date") == [dt.date(1958, 12, 15)]


@pytest.mark.parametrize("spelling", [repr, "{:.15g}".format])
def test_a_number_that_was_once_held_in_four_bytes_is_as_it_was_typed(study, spelling):
    (stored,) = struct.unpack("f", struct.pack("f", 1.36))
    tables = study.read_table(f"participant_id,ecog_self,bmi\na,{spelling(stored)},24.123456789012\n")
    assert tables["visits"].select("ecog_self", "bmi").row(0) == (1.36, 24.123456789012)


@pytest.mark.parametrize("zero", ["5.397605346934028e-79", "5.39761E-79", "5.4E-79"])
def test_the_zero_that_pandas_reads_from_sas(study, zero):
    tables = study.read_table(f"participant_id,visit_id,cdr_global,stroke\na,{zero},{zero},{zero}\n")
    assert tables["visits"].select("visit_id", "cdr_global", "stroke").row(0) == ("0", 0, False)


def test_cells_that_hold_a_code_and_its_label(study):
    rows = 'a,2- Worse,1 = No,1: girl\nb,9- I don\'t know,Checked,2: boy\nc,4-Mar,1 - Control,""\n'
    settings = 'columns.sex = { column = "sex", codes = { 1 = "female", 2 = "male" } }'
    tables = study.read_table(f"participant_id,cdr_sum,stroke,sex\n{rows}", settings)
    assert tables["visits"].select("cdr_sum", "stroke").rows() == [(2, False), (None, True), (None, None)]
    assert values(tables, "sex") == ["female", "male", None]
    assert found(tables, "value") == [("4-Mar",), ("1 - Control",)]


@pytest.mark.parametrize(
    "spelling", ["[{}, {}]", "{}|{}", "{};{}", "{}:{}", "{},{}", "{} {}", "[{}. {}]", "['{}','{}']"]
)
def test_a_condition_is_true_if_any_answer_in_a_list_says_so(study, spelling):
    answers = [(1, 3), (1, 2), (-3, -1), (2, -3), (2, 7)]
    rows = "".join(f'p{number},"{spelling.format(*pair)}"\n' for number, pair in enumerate(answers))
    settings = 'columns.stroke = { column = "had", codes = { 1 = false, 2 = false, 3 = true }, missing = [-1, -3] }'
    tables = study.read_table(f"participant_id,had\n{rows}", settings)
    assert values(tables, "stroke") == [True, False, None, False, None]
    assert found(tables, "participant_id", "reason") == [("p4", "unknown code")]


def test_a_list_gives_no_category_unless_its_answers_agree(study):
    settings = 'columns.cause = { column = "why", codes = { 1 = "ad", 2 = "other", 3 = "other" } }'
    assert values(study.read_table("participant_id,why\na,2|3\nb,1|2\n", settings), "cause") == ["other", None]


def test_codes_are_found_among_thousands_of_other_numbers(study):
    rows = "".join(f"p{number},{number / 2}\n" for number in range(1500))
    tables = study.read_table(f"participant_id,stroke\n{rows}x,yes\ny,NaN\n", "columns.stroke = { column = 'stroke', missing = 9, codes = { 0 = false, 1 = true } }")  # fmt: skip
    assert tables["visits"].drop_nulls("stroke").select("participant_id", "stroke").rows() == [("p0", False), ("p2", True), ("x", True)]  # fmt: skip
    assert len(found(tables)) == 1497


def test_answers_coded_1_and_2_do_not_say_which_is_yes(study):
    tables = study.read_table("participant_id,stroke\n" + "".join(f"p{n},{1 + n % 2}\n" for n in range(10)))
    assert tables["visits"]["stroke"].count() == 0
    assert found(tables, "reason") == [("unknown code",)] * 10
