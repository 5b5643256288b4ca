"""What spreadsheets, R, pandas, SAS and Stata do to a table: it is undone, or refused with its cause."""

import datetime as dt

import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from cohortex import SourceError, StudyError
from studies import found

JOINED = 'join = "more.csv"\n'


def dates(tables):
    return tables["visits"]["date"].to_list()


@pytest.mark.parametrize(
    ("clean", "saved"), [("12", "12,0"), ("100000", "1e+05"), ("007", '"=""007"""'), ("007", "'007"), ("A1", ' "A1"')]
)
def test_a_respelt_id_is_the_same_person(study, clean, saved):
    study.write("more.csv", f"mmse;participant_id\n28;{saved}\n")
    tables = study.read_table(f"participant_id,age\n{clean},70\n", JOINED)
    assert tables["visits"].select("participant_id", "age", "mmse").rows() == [(clean, 70, 28)]


def test_damaged_ids_are_nobody_and_grouped_ones_are_pointed_out(study):
    tables = study.read_table("participant_id,age\n1E+11,70\n#REF!,71\n2.000,72\n2000,73\n2,74\n")
    assert tables["participants"]["participant_id"].to_list() == ["2", "2.000", "2000"]
    assert [reason for (reason,) in found(tables, "reason")].count("damaged identifier") == 2
    assert "differ only by leading zeros, separators" in tables["notes"][0]


def test_a_respelt_visit_is_the_same_visit(study):
    study.write("more.csv", "participant_id,visit_id,mmse\na,1,28\na,BL,29\n")
    tables = study.read_table("participant_id,visit_id,age\na,bl,69\na,01,70\n", JOINED)
    assert tables["visits"].select("visit_id", "age", "mmse").rows() == [("bl", 69, 29), ("01", 70, 28)]


def test_a_genotype_that_became_a_date(study):
    cells = ["4-Mar", "03. Apr", "3月4日", "2026-03-04 00:00:00", "04/03/2026", "02. Mrz", "5-Mar", "-4/-4"]
    tables = study.read_table(
        "participant_id,apoe_genotype\n" + "".join(f"p{n},{cell}\n" for n, cell in enumerate(cells))
    )
    assert tables["participants"]["apoe_genotype"].to_list() == ["3/4"] * 5 + ["2/3", None, None]


@pytest.mark.parametrize(
    ("cell", "setting"),
    [
        ("15. Okt 2015", ""),
        ("15OCT15:00:00:00", ""),
        ("42292.4375", ""),
        ("20376", 'date_format = "sas"'),
        ("15/10/2015 09:30", 'date_format = "%d/%m/%Y %H:%M"'),
    ],
)
def test_spellings_of_a_date(study, cell, setting):
    assert dates(study.read_table(f"participant_id,date\na,{cell}\n", setting)) == [dt.date(2015, 10, 15)]


@pytest.mark.parametrize(
    ("cells", "setting", "message"),
    [
        (["20376"], "", 'date_format = "sas"'),
        (["4/3/2015", "6/25/2015"], 'date_format = "%d/%m/%Y"', "fit %m/%d/%Y than fit date_format"),
        (["2015-03-04", "2015-01-02", "05/22/2015"], "", "only some cells"),
    ],
)
def test_dates_that_would_come_out_wrong_are_refused(study, cells, setting, message):
    with pytest.raises(SourceError, match=message):
        study.read_table("participant_id,date\n" + "".join(f"p{n},{cell}\n" for n, cell in enumerate(cells)), setting)


@pytest.mark.parametrize("form", ["dd/mm/yyyy", "%d/%M/%Y", "%D"])
def test_a_mistyped_date_format(study, form):
    with pytest.raises(StudyError, match="is not a date format"):
        study.read_table("participant_id\na\n", f'date_format = "{form}"')


@pytest.mark.parametrize(("visit", "is_read"), [("03/04/2015", True), ("25/04/2015", False), ("03.04.2015", False)])
def test_a_cohorts_custom_settles_a_tie_only_where_nothing_speaks_against_it(study, visit, is_read):
    study.write("raw/uds.csv", f"NACCID,NACCVNUM,VISITDATE,NACCUDSD\nN1,1,{visit},1\n")
    study.write("raw/pet.csv", "NACCID,SCANDATE,TRACER,CENTILOIDS\nN1,03/05/2015,3,10\n")
    if is_read:
        assert study.harmonise('path = "raw"', "nacc")["pet"]["gap_days"].item() == 1
    else:
        with pytest.raises(SourceError, match="fit more than one format"):
            study.harmonise('path = "raw"', "nacc")


def test_someone_born_in_25_is_old(study):
    tables = study.read_table("participant_id,birth_date\na,14-Mar-25\n")
    assert tables["participants"]["birth_date"].item() == dt.date(1925, 3, 14)


def test_a_stata_date_with_a_format_of_its_own(study):
    frame = pl.DataFrame({"participant_id": ["a"], "date": [20376.0]})
    pyreadstat.write_dta(frame, study.folder / "t.dta", variable_format={"date": "%tdDD/NN/CCYY"})
    assert dates(study.harmonise('path = "t.dta"')) == [dt.date(2015, 10, 15)]


def test_a_decimal_comma_leaves_typed_numbers_and_the_cohorts_other_files_alone(study):
    with xlsxwriter.Workbook(study.folder / "typed.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["participant_id", "thickness_insula_lh", "age"], ["a", 2.234, "70,5"]]):
            sheet.write_row(number, 0, row)
    study.write("more.csv", "participant_id,thickness_insula_rh,bmi\na,2.345,24.5\n")
    tables = study.read_table("participant_id;suvr\na;1,329\n", 'decimal = ","\njoin = ["typed.xlsx", "more.csv"]')
    assert tables["scans"].select("thickness_insula_lh", "thickness_insula_rh", "age").row(0) == (2.234, 2.345, 70.5)
    assert tables["pet"]["suvr"].item() == 1.329


@pytest.mark.parametrize("marked", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_the_cohorts_encoding(study, marked):
    study.write("more.csv", "participant_id,mmse\nMü1,28\n".encode(marked))
    study.write("gone.csv", "Mü2\n".encode(marked))
    settings = JOINED + 'encoding = "cp1252"\nwithdrawn = "gone.csv"'
    tables = study.read_table("participant_id,age\nMü1,70\nMü2,71\n".encode("cp1252"), settings)
    assert tables["visits"].select("participant_id", "age", "mmse").rows() == [("Mü1", 70, 28)]


def test_summaries_and_footnotes_are_nobody_but_initials_are(study):
    tables = study.read_table("participant_id,age\nSD,70\nAB,71\nMittelwert,70.5\nN,20\nSource: clinic,\n")
    assert tables["participants"]["participant_id"].to_list() == ["AB", "SD"]
    assert study.read_table("participant_id,age\nAB,70\nSD,71\n")["participants"].height == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "participant_id,age,sex,mmse,moca\na,70,F,29,20\nparticipant_id,age,sex,moca,mmse\nb,70,F,20,29\n",
            "Row 3 of t.csv is a second header",
        ),
        ('participant_id\tnote\tage\na\tx\t70\nb\t"\t71\nc\t"\t72\n', "row 3 has a lone quotation mark"),
        ('"participant_id","age","mmse"\n"1","a",70,\n"2","b",71,28\n', "R's row names"),
    ],
)
def test_rows_that_would_be_misread_are_refused(study, content, message):
    with pytest.raises(SourceError, match=message):
        study.read_table(content)


def test_labels_that_only_name_a_missing_code_leave_0_and_1_their_meaning(study):
    frame = pl.DataFrame({"participant_id": ["a", "b", "c"], "scd": [0.0, 1.0, 9.0]})
    pyreadstat.write_sav(frame, study.folder / "t.sav", variable_value_labels={"scd": {9: "Unknown"}})
    assert study.harmonise('path = "t.sav"')["visits"]["scd"].to_list() == [False, True, None]


def test_years_of_birth_and_missing_codes_are_no_counts_of_days(study):
    tables = study.read_table(
        "participant_id,birth_date,date\na,1945,20376\nb,1938,-4\nc,19455,9999\n", 'date_format = "sas"'
    )
    assert tables["participants"]["birth_date"].to_list() == [dt.date(1945, 7, 1), dt.date(1938, 7, 1), None]
    assert dates(tables) == [dt.date(2015, 10, 15), None, None]
    tables = study.read_table("participant_id,birth_date\na,-365\n", 'date_format = "sas"')
    assert tables["participants"]["birth_date"].item() == dt.date(1959, 1, 1)
