"""`cohortex init --from` writes a study that runs."""

import datetime as dt

import pytest
import xlsxwriter
from click.testing import CliRunner

import cohortex
from cohortex.cli import main
from cohortex.drafting.study import recognised_adapter
from cohortex.plugins import Registry
from drafts import drafted, init_from

CLINIC = """\
Study ID,Surname,Visit,Visit Date,Date of Birth,Age at visit,Informant age,Gender,Years of Education,Diagnosis,\
APOE genotype,MMSE Total,MoCA Score,CDR Global,CDR-SB,Trails B (s),BP,Height (m),Weight,Total Cholesterol,HDL,HbA1c
ZQ901,Quillfeather,1,25/03/2019,02/11/1947,71,44,Female,12,MCI,e3/e4,27,23,0.5,1.5,95,132/81,1.62,150,193.35,55,42
ZQ901,Quillfeather,2,06/04/2021,02/11/1947,73,46,Female,12,AD,e3/e4,22,18,1,4.5,180,140/85,1.62,146,201,52,44
ZQ902,Thistlewood,1,12/05/2019,17/01/1950,69,66,Male,17,Control,e3/e3,30,28,0,0,61,121/76,1.80,188,176,48,37
"""


def test_a_clinics_usual_columns_need_no_mapping_by_hand(study):
    study.write("raw/Memory clinic.csv", CLINIC)
    text, _, tables = drafted(study, "raw/Memory clinic.csv")
    assert tables["findings"].is_empty()
    first = tables["participants"].row(0, named=True) | tables["visits"].row(0, named=True)
    expected = {
        "participant_id": "ZQ901",
        "visit_id": "1",
        "date": dt.date(2019, 3, 25),
        "sex": "female",
        "age": 71,
        "birth_date": dt.date(1947, 11, 2),
        "education_years": 12,
        "diagnosis": "mci",
        "apoe_genotype": "3/4",
        "mmse": 27,
        "moca": 23,
        "cdr_global": 0.5,
        "cdr_sum": 1.5,
        "trails_b_s": 95,
        "systolic_mmhg": 132,
        "diastolic_mmhg": 81,
        "height_cm": pytest.approx(162),
        "weight_kg": pytest.approx(68.04, abs=0.01),
        "cholesterol_mmol_l": pytest.approx(5),
        "hba1c_percent": pytest.approx(6, abs=0.01),
    }
    assert {name: first[name] for name in expected} == expected
    assert tables["visits"].select("diagnosis", "cause").rows()[1:] == [("dementia", "ad"), ("unimpaired", None)]
    assert not any(cell in text for cell in ("ZQ90", "Quillfeather", "2019", "1947", "193"))
    assert "cohorts/memory_clinic" in study.run()


def test_a_study_file_is_never_replaced_and_none_is_left_by_a_failure(study):
    study.write("no_header.csv", "ZQ901,Stroke,71\nZQ902,Diabetes,69\n")
    failed = init_from(study, "no_header.csv")
    assert (failed.exit_code, "ZQ90" in failed.output) == (1, False)
    assert not (study.folder / "cohortex.toml").exists()

    study.write("c.csv", CLINIC)
    study.write("cohortex.toml", "# mine")
    assert init_from(study, "c.csv").exit_code == 1
    assert (study.folder / "cohortex.toml").read_text() == "# mine"


def test_users_text_cannot_break_out_of_the_file(study):
    headers = 'ID,"Age\n(""years"")",Sex \\,"notes\n[models.x]\x07",Diagnosis'
    rows = "".join(f'{number},7{number},F,x,told Mrs Quill{number} "fine"\n' for number in range(9))
    study.write('it\'s "a" file.csv', f"{headers}\n{rows}")
    text, settings, tables = drafted(study, 'it\'s "a" file.csv')
    assert settings["columns"]["sex"] == "Sex \\"
    assert tables["participants"].height == 9
    assert not study.load().models
    assert "Quill" not in text
    assert '/it\'s "a" file.csv' in (study.folder / ".gitignore").read_text()


def test_a_row_whose_cells_name_variables_is_not_the_header(study):
    study.write("c.csv", "ID,Age,First,Second,Third\nZQ901,71,Stroke,Diabetes,Cancer\n")
    text, settings, _ = drafted(study, "c.csv")
    assert settings["columns"] == {"participant_id": "ID", "age": "Age"}
    assert "ZQ901" not in text


def test_a_doubtful_column_is_not_read_for_its_name(study):
    study.write("c.csv", "id,age,diabetes,date\n1,70,1,02/03/2020\n2,75,2,04/05/2020\n")
    text, _, tables = drafted(study, "c.csv")
    assert "diabetes" not in tables["visits"]
    assert tables["visits"].select("date", "age").rows() == [(None, 70), (None, 75)]
    assert '# diabetes = { column = "diabetes", codes = { 1 = "?", 2 = "?" } }' in text
    assert "If the month comes first, it is %m/%d/%Y" in text


def test_a_folders_tables_are_stacked_and_joined(study):
    study.write("raw/north.csv", "Subject,Visit,Age,MMSE\nN1,1,70,28\nN1,2,72,26\n")
    study.write("raw/south.csv", "Subject,Visit,Age,MMSE\nS1,1,80,21\n")
    study.write("raw/people.csv", "Patient ID,Gender\nN1,F\nS1,M\n")
    study.write("raw/unrelated.csv", "ID,MoCA\nX1,25\nX2,27\n")
    text, _, tables = drafted(study, "raw")
    assert tables["participants"].select("participant_id", "sex").rows() == [("N1", "female"), ("S1", "male")]
    assert tables["visits"]["mmse"].to_list() == [28, 26, 21]
    assert "Tables left out: unrelated.csv" in text


def test_two_clinics_that_number_their_people_alike_are_not_merged(study):
    study.write("raw/a.csv", "ID,Date,Sex,MMSE\n1,2020-01-05,F,28\n2,2020-01-06,M,25\n")
    study.write("raw/b.csv", "ID,Date,Sex,MMSE\n1,2021-03-05,M,20\n2,2021-03-06,M,22\n")
    assert drafted(study, "raw")[1]["path"] == "raw/a.csv"


def test_the_sheet_of_data_is_told_from_the_codebook(study):
    with xlsxwriter.Workbook(study.folder / "c.xlsx") as book:
        sheets = {"Key": [["ID", "Their number"], ["Age", "In years"]], "Data": [["Clinic"], ["ID", "Age"], [1, 70]]}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    _, settings, tables = drafted(study, "c.xlsx")
    assert (settings["sheet"], tables["visits"]["age"].to_list()) == ("Data", [70])


def test_a_file_in_another_encoding(study):
    (study.folder / "c.csv").write_bytes("编号,年龄,性别\n1,70,女\n".encode("gb18030"))
    assert "--encoding" in init_from(study, "c.csv").output
    assert drafted(study, "c.csv", "--encoding", "gb18030")[2]["participants"]["sex"].to_list() == ["female"]


@pytest.mark.parametrize("adapter", Registry().adapters)
def test_each_adapter_recognises_its_own_download(study, adapter):
    Registry().adapters[adapter].write_simulated(study.folder / "raw" / "download", 12)
    _, settings, tables = drafted(study, "raw/download")
    assert settings["adapter"] == adapter
    assert tables["participants"]["sex"].count()


def test_a_clinics_table_is_not_taken_for_a_cohorts(study):
    study.write("c.csv", "Participant ID,RID,Sex,Standing height,P1,MMSE\n1,1,F,160,3,28\n")
    assert drafted(study, "c.csv")[1]["adapter"] == "table"


def test_a_plugins_adapter_is_recognised(tmp_path):
    class Register(cohortex.Adapter):
        name = "registry"

        @classmethod
        def recognise(cls, path, reader):
            return 1 if reader.find(path, "REG_NO") else None

    adapters = [*Registry().adapters.values(), Register]
    for header, expected in (("REG_NO,Age", "registry"), ("ID,Age", "table")):
        (tmp_path / "t.csv").write_text(f"{header}\n1,70\n")
        assert recognised_adapter(tmp_path / "t.csv", adapters, cohortex.Reader()).name == expected


def test_check_suggests_what_a_draft_would_map(study):
    study.write("c.csv", "participant_id,Educ,TC,Informant age\na,12,190,50\nb,16,210,48\n")
    study.configure('[cohorts.c]\nadapter = "table"\npath = "c.csv"')
    hints = 'Educ (is it education_years?), TC (is it cholesterol_mmol_l, with unit = "mg/dL"?), Informant age\n'
    assert hints in CliRunner().invoke(main, ["check", "--study", str(study.folder)]).stdout
