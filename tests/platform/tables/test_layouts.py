"""Where the table is in a file, which files a path names, and which column a name means."""

import csv
import io

import pytest
import xlsxwriter

from cohortex import Header, SourceError, StudyError, find_tables
from studies import found

NAMES = ["participant_id", "age", "sex", "moca"]
PEOPLE = [["M1", "66", "F", "27"], ["M2", "79", "M", "19"]]
EMPTY = [""] * 4
LAYOUTS = {
    "a title that names the id": [["Filter:", "participant id", "", ""], NAMES, *PEOPLE],
    "and a date below it": [["Order", "Participant_ID", "", ""], ["Saved", "2024-05-01", "", ""], NAMES, *PEOPLE],
    "the id's name as a title": [["Participant ID", "", "", ""], EMPTY, NAMES, *PEOPLE],
    "group headings, the id merged": [["Participant ID", "Person", "", "Tests"], ["", "Age", "Sex", "MoCA"], *PEOPLE],
    "group headings, the id twice": [["participant_id", "Person", "", "Tests"], NAMES, *PEOPLE],
    "group headings above the id": [["", "Person", "", "Tests"], NAMES, *PEOPLE],
    "a heading that is a variable's name": [["participant_id", "MMSE", "", "moca"], ["", "age", "sex", ""], *PEOPLE],
    "a row of units": [NAMES, ["", "years", "", "points"], *PEOPLE],
    "a row of descriptions": [NAMES, ["Study number", "Age in years", "Sex at birth", "MoCA, 0 to 30"], *PEOPLE],
    "descriptions of one word": [NAMES, ["Code", "Years", "Gender", "Points"], *PEOPLE],
    "descriptions that name the id": [NAMES, ["Participant ID", "Age today", "Gender", "MoCA total"], *PEOPLE],
    "invisible characters": [["\ufeff\u200bparticipant_id", *NAMES[1:]], ["M1\u200b", "66\u200e", "\u2060F", "27\u00a0"], PEOPLE[1]],
}  # fmt: skip
REMARKS = {
    "footnotes": [NAMES, *PEOPLE, EMPTY, ["* tested by phone", "", "", ""], ["Confidential", "", "", ""]],
    "headings of sections": [NAMES, ["Controls", "", "", ""], PEOPLE[0], ["Cases since 2020", "", "", ""], PEOPLE[1]],
    "a footnote with commas": [NAMES, *PEOPLE, ["Made on 5 May", " by the office", "", ""], ["Page 1 of 1", "", "", ""]],
}  # fmt: skip


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def read(study, rows, suffix, settings=""):
    if suffix == "csv":
        return study.read_table(as_csv(rows), settings)
    with xlsxwriter.Workbook(study.folder / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return study.harmonise(f'path = "t.xlsx"\n{settings}')


def assert_both_people(tables, ids=("M1", "M2")):
    assert tables["visits"].select("participant_id", "age", "moca").rows() == [(ids[0], 66, 27), (ids[1], 79, 19)]
    assert tables["participants"]["sex"].to_list() == ["female", "male"]
    assert "mmse" not in tables["visits"].columns


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(study, rows, suffix):
    tables = read(study, rows, suffix)
    assert_both_people(tables)
    assert found(tables) == []


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("rows", REMARKS.values(), ids=REMARKS)
def test_remarks_are_nobody(study, rows, suffix):
    tables = read(study, rows, suffix)
    assert_both_people(tables)
    assert found(tables, "reason") == [("remark",)] * 2


def test_a_first_person_without_numbers_and_a_last_without_values_are_people(study):
    tables = read(study, [NAMES, ["M0", "unknown", "F", "refused"], *PEOPLE, EMPTY, ["M3", "", "", ""]], "csv")
    assert tables["participants"]["participant_id"].to_list() == ["M0", "M1", "M2", "M3"]


def test_rows_keep_their_numbers_below_a_header_on_two_rows(study):
    rows = [["Title"], *LAYOUTS["a row of units"], ["M3", "150", "F", "20"]]
    for suffix in ("csv", "xlsx"):
        assert found(read(study, rows, suffix), "row") == [(6,)]


def test_a_name_under_two_headings_is_told_apart_by_them(study):
    rows = [["participant_id", "Patient", "", "Informant", ""], ["", "Age", "Sex", "Age", "Sex"], ["M1", "80", "F", "50", "M"]]  # fmt: skip
    with pytest.raises(SourceError, match="its heading and its name together"):
        read(study, rows, "xlsx")
    tables = read(study, rows, "xlsx", 'columns = { age = "Patient Age", sex = "patient sex" }')
    assert (tables["visits"]["age"].item(), tables["participants"]["sex"].item()) == (80, "female")


def test_a_pasted_table_with_other_columns_is_neither_read_as_the_first_nor_in_its_place(study):
    with pytest.raises(SourceError, match=r"Row 3 of t\.csv is a second header"):
        study.read_table("participant_id,moca,\na,25,\nparticipant_id,mmse,age\nb,28,70\n")


@pytest.mark.parametrize("quoted", [[0, 1, 2], [2], [0]])
def test_lines_that_are_quoted_whole(study, quoted):
    lines = as_csv([[*NAMES, "note"], [*PEOPLE[0], ""], [*PEOPLE[1], "late, tired"]]).decode().splitlines()
    saved = ['"' + line.replace('"', '""') + '"' if number in quoted else line for number, line in enumerate(lines)]
    assert_both_people(study.read_table("\n".join(saved)))


def test_a_workbook_with_each_row_in_one_cell_says_so(study):
    with pytest.raises(SourceError, match="each whole row in one cell"):
        read(study, [[",".join(row)] for row in (NAMES, *PEOPLE)], "xlsx")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_without_ids_numbers_its_people(study, suffix):
    first, second = (row[1:] for row in PEOPLE)
    rows = [["Clinic", "2024", ""], NAMES[1:], first, EMPTY[1:], second, ["Mean", "", "23"], ["Note: final", "", ""]]
    with pytest.raises(SourceError, match=r"participant_id = \{ row_number = true \}"):
        read(study, rows, suffix)
    assert_both_people(read(study, rows, suffix, "columns.participant_id = { row_number = true }"), ids="12")


def test_only_an_id_can_be_a_row_number(study):
    with pytest.raises(StudyError, match="Only participant_id"):
        study.read_table("participant_id\na\n", "columns.age = { row_number = true }")


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("history___1", "history____1"),
        ("cesd10", "cesd___10"),
        ("q1_1", "q11"),
        ("neutrophils", "neutrophils_%"),
        ("mmse", "-mmse"),
        ("APOE4+", "APOE4-"),
        ("age<65", "age>65"),
        ("age>65", "age >= 65"),
    ],
)
def test_different_columns_never_match(name, other):
    assert name not in Header([other])


@pytest.mark.parametrize(
    ("name", "other"), [("Left-Hippocampus", "Left.Hippocampus"), ("q1_1", "Q1.1"), ("hba1c_percent", "HbA1c (%)")]
)
def test_spellings_of_one_column_match(name, other):
    assert name in Header([other])


def test_the_last_item_of_a_questionnaire_is_not_its_total(study):
    assert "cesd10" not in study.read_table("participant_id,cesd9,cesd10\na,1,2\n")["visits"].columns
    assert study.read_table("participant_id,CESD-10\na,12\n")["visits"]["cesd10"].item() == 12
    own = study.read_table("participant_id,item_1,item_2\na,1,2\n", "[variables]\nitem_1 = {}\nitem_2 = {}")
    assert own["visits"].select("item_1", "item_2").row(0) == (1, 2)


def test_a_pattern_may_have_stars_in_its_folders(study):
    wanted = [study.write(f"raw/site-{site}/v[1]/t.tsv", "") for site in "ab"]
    study.write("raw/site-a/v[1]/t.json", "{}")
    study.write("raw/other/v[1]/t.tsv", "")
    assert find_tables([study.folder / "raw/site-*/v[1]/t.*"]) == wanted


def test_a_path_with_backslashes(study):
    study.write("raw/t.csv", as_csv([NAMES, *PEOPLE]))
    assert_both_people(study.harmonise(r"path = 'raw\t.csv'"))


def test_row_names_under_an_empty_header(study):
    assert_both_people(read(study, [EMPTY, ["", *NAMES[1:]], *PEOPLE], "csv", 'columns.participant_id = "Unnamed: 0"'))


def test_the_nul_that_a_fixed_width_export_leaves(study):
    assert_both_people(study.read_table("participant_id,age,sex,moca\nM1\0,66,F,27\nM2,79,M\0,19\n"))
