import datetime as dt

import numpy as np
import polars as pl
import pydicom
import pytest
from PIL import Image

from cohortex import SourceError, StudyError
from cohortex_checkup.adapter import CheckupAdapter
from shared import shared
from studies import found


def read(study, table, photographs, settings=""):
    """The adapter opens no picture, so empty files will do."""
    for name in photographs:
        study.write(f"photos/{name}", b"")
    if table:
        study.write("t.csv", table)
    return study.harmonise('path = "photos"\n' + ('table = "t.csv"\n' if table else "") + settings, "checkup")


def owners(tables, *more):
    rows = tables["images"].select("path", "participant_id", "eye", *more).rows()
    return {path.removeprefix("photos/"): tuple(rest) for path, *rest in rows}


def write_tags(study, name, **tags):
    dataset = pydicom.Dataset()
    dataset.update(
        {"SOPClassUID": pydicom.uid.OphthalmicPhotography8BitImageStorage, "SOPInstanceUID": "1.2.3", **tags}
    )
    dataset.save_as(study.write(f"photos/{name}", b""), implicit_vr=True, little_endian=True, enforce_file_format=True)


def test_chinese_headers_and_values_need_no_mapping(study):
    table = """
        体检编号,体检日期,性别,年龄(岁),文化程度,收缩压(mmHg),身高,体重,总胆固醇,经常锻炼,婚姻状况,糖尿病,MoCA-B,CES-D 10
        007,2019-03-04,男,58,初中,150,170,86.7,6.8,否,已婚,有,24,12
        008,2019-03-05,女性,41,本科,118,160,51.2,4.1,是,丧偶,无,29,11
    """
    tables = read(study, table.rstrip(" "), ["007_左眼.jpg", "008右.png"])
    assert tables["participants"].select("participant_id", "sex", "education_years").rows() == [("007", "male", 9), ("008", "female", 16)]  # fmt: skip
    names = ("age", "systolic_mmhg", "cholesterol_mmol_l", "physically_inactive", "married", "diabetes", "moca_basic", "depressive_symptoms")  # fmt: skip
    assert tables["visits"].select(names).rows() == [(58, 150, 6.8, True, True, True, 24, True), (41, 118, 4.1, False, False, False, 29, False)]  # fmt: skip
    assert tables["visits"]["bmi"].to_list() == pytest.approx([30, 20])
    assert owners(tables) == {"007_左眼.jpg": ("007", "left"), "008右.png": ("008", "right")}
    assert not found(tables)


def test_english_headers_with_a_unit_and_a_mapping_that_overrides_them(study):
    table = (
        "Patient ID,Gender,Age,True age,TC (mg/dL),HbA1c,FPG\n1,F,1,50,232.02,6.5,\n2,M,1,60,,5.4,6.9\n3,M,1,70,,,\n"
    )
    visits = read(study, table, ["1_left.jpg"], 'columns.age = "True age"')["visits"]
    assert visits.select("age", "diabetes").rows() == [(50, True), (60, False), (70, None)]
    assert visits["cholesterol_mmol_l"][0] == pytest.approx(6)


def test_levels_of_education_are_never_read_as_years(study):
    tables = read(study, "ID,Education\n1,3\n2,Primary\n", ["1_left.jpg"])
    assert tables["participants"]["education_years"].to_list() == [None, 6]
    assert found(tables, "variable", "value") == [("education_years", "3")]


def test_person_and_eye_come_from_the_usual_names(study):
    expected = {
        "12_left.jpg": ("12", "left"),
        "12_OD_2.JPG": ("12", "right"),
        "12-right eye (1).jpeg": ("12", "right"),
        "RET002OS.tif": ("RET002", "left"),
        "A_L_7_R.png": ("A_L_7", "right"),
        "12/OS.jpg": ("12", "left"),
        "12/1.jpg": ("12", None),
        "1.jpg": ("1", None),
        "CARL.jpg": ("CARL", None),
        "0012_left.jpg": ("0012", "left"),
    }
    tables = read(study, "ID\n1\n12\nRET002\nA_L_7\nCARL\n", [*expected, "._12_left.jpg", "notes.txt"])
    assert owners(tables) == expected
    assert any("no row" in note for note in tables["notes"])


def test_a_photograph_of_doubtful_owner_goes_to_nobody_and_is_not_named_in_public(study):
    tables = read(study, "ID\nP71\nP72\n", ["P71_left.jpg", "P71/P72_right.jpg", "scan.jpg"])
    assert list(owners(tables)) == ["P71_left.jpg"]
    assert sorted(found(tables, "value", "reason")) == [("photos/P71/P72_right.jpg", "photograph of two people"), ("photos/scan.jpg", "photograph of nobody")]  # fmt: skip
    assert "P7" not in str([tables["notes"], found(tables, "file", "reason", "detail")])


def test_a_pattern_places_photographs_at_their_visits(study):
    table, files = "ID,Visit,Age\n1,1,46\n1,2,47\n", ["1_OD_1.jpg", "1_OS_2.jpg"]
    unplaced = read(study, table, files)
    assert unplaced["images"].is_empty()
    assert any("visit_id" in note for note in unplaced["notes"])
    tables = read(study, table, files, r"id_pattern = '(\d+)_O[DS]_(?P<visit_id>\d)'")
    assert owners(tables, "age") == {"1_OD_1.jpg": ("1", "right", 46), "1_OS_2.jpg": ("1", "left", 47)}


def test_dicom_tags_give_person_eye_and_date(study):
    write_tags(study, "7.dcm", PatientID="1", ImageLaterality="R", StudyDate="20210110")
    write_tags(study, "export/1.2.840.5", PatientID="1", Laterality="L", AcquisitionDateTime="20190301120000")
    write_tags(study, "7_left.dcm", PatientID="1")
    write_tags(study, "7_right.dcm", PatientID="7", ImageLaterality="L")
    tables = read(study, "ID,Date\n1,2019-03-01\n1,2021-01-09\n7,2020-05-05\n", ["7_OS_2.dcm"])
    assert owners(tables, "visit_id") == {
        "7.dcm": ("1", "right", "2021-01-09"),
        "export/1.2.840.5": ("1", "left", "2019-03-01"),
        "7_right.dcm": ("7", None, "2020-05-05"),
        "7_OS_2.dcm": ("7", "left", "2020-05-05"),
    }
    assert found(tables, "value", "reason") == [("photos/7_left.dcm", "photograph of two people")]


def test_a_table_with_a_row_for_each_photograph(study):
    rows = [
        "1,50,D:\\old\\a\\x.jpg,左",
        "1,50,Y,右",
        "2,60,c/x.jpg,OD",
        "3,70,x.jpg,OD",
        "4,70,z.jpg,L",
        "5,70,z.jpg,L",
    ]
    tables = read(study, "\n".join(["ID,Age,File name,Eye", *rows, ""]), ["a/x.jpg", "b/x.jpg", "b/y.png", "z.jpg"])
    assert owners(tables) == {"a/x.jpg": ("1", "left"), "b/y.png": ("1", "right")}
    assert tables["visits"]["age"].to_list() == [50, 60, 70, 70, 70]
    assert found(tables, "participant_id", "reason") == [("2", "photograph not found"), ("3", "several photographs of that name"), ("4", "photograph of two people"), ("5", "photograph of two people")]  # fmt: skip


def test_a_column_for_each_eye_outranks_the_names(study):
    settings = 'left_photograph = "A"\nright_photograph = "B"'
    tables = read(
        study, "ID,Date,A,B\n1,2020-01-01,2_right.jpg,\n1,2022-01-01,,k.jpg\n", ["2_right.jpg", "k.jpg"], settings
    )
    assert owners(tables, "date") == {"2_right.jpg": ("1", "left", dt.date(2020, 1, 1)), "k.jpg": ("1", "right", dt.date(2022, 1, 1))}  # fmt: skip


def test_photographs_alone_are_a_cohort(study):
    tables = read(study, None, ["5_left.jpg", "6/right.jpg", "other.png"])
    assert owners(tables) == {"5_left.jpg": ("5", "left"), "6/right.jpg": ("6", "right"), "other.png": ("other", None)}


@pytest.mark.parametrize(
    ("table", "files", "settings", "error", "message"),
    [
        ("ID\n1\n", [], "", SourceError, "is not a folder"),
        ("ID\n1\n", ["notes.txt"], "", SourceError, "holds no JPEG"),
        ("ID\n", ["1_left.jpg"], "", SourceError, "no rows"),
        ("ID\n1\n", ["01_left.jpg"], "", SourceError, "leading zeros"),
        ("ID\n1\n", ["1_left.jpg"], 'left_photograph = "Left"', SourceError, "no column 'Left'"),
        ("ID\n1\n", ["1_left.jpg"], "id_pattern = 'x(y)'", SourceError, "Check id_pattern"),
        ("ID\n1\n", ["1_left.jpg"], "id_pattern = '(?P<eye>left)'", StudyError, "first group"),
        (None, ["1_left.jpg"], 'columns.age = "Age"', SourceError, "no `table`"),
    ],
)
def test_mistakes_are_explained(study, table, files, settings, error, message):
    with pytest.raises(error, match=message):
        read(study, table, files, settings)


def test_a_replaced_photograph_changes_the_listing(study):
    study.write("photos/1_left.jpg", b"one")
    adapter = CheckupAdapter(path=study.folder / "photos")
    before = adapter.listing()
    study.write("photos/1_left.jpg", b"two")
    assert adapter.listing() != before


@pytest.mark.parametrize(("table", "people"), [("data.xlsx", 1169), ("full_df.csv", 1128)])
def test_odir_needs_no_mapping(study, table, people):
    folder = shared("data/fundus_odir")
    tables = study.harmonise(f'path = "{folder}/preprocessed_images"\ntable = "{folder}/{table}"', "checkup")
    images = tables["images"]
    assert (tables["visits"]["age"].count(), tables["participants"]["sex"].count(), len(images)) == (
        people,
        people,
        2143,
    )
    assert images.select(pl.col("path").str.ends_with(pl.format("/{}_{}.jpg", "participant_id", "eye")).all()).item()


def test_the_simulated_download_is_read_whole_and_its_pictures_carry_the_signal(study):
    CheckupAdapter.write_simulated(study.folder / "raw", 40, seed=1)
    tables = study.harmonise('path = "raw"\ntable = "raw/checkups.csv"', "checkup")
    assert not found(tables)
    assert len(tables["images"]) == len(list(study.folder.rglob("*.jpg"))) > 70
    assert tables["visits"].select("moca_basic", "shape_trails_b_s", "copd", "married").null_count().row(0) == (0,) * 4

    def bright_spots(path):
        green = np.asarray(Image.open(study.folder / path))[88:168, 104:184, 1]
        return (green > 1.12 * np.median(green)).mean()

    spots = [bright_spots(path) for path in tables["images"]["path"]]
    assert np.corrcoef(spots, tables["images"]["age"])[0, 1] > 0.3


def test_every_table_of_a_folder_and_every_linked_folder_of_photographs_is_read(study):
    study.write("tables/north.csv", "ID,Age,Left-Fundus\n1,50,a.jpg\n")
    study.write("tables/south.csv", "编号,年龄,左眼照片\n2,60,b.jpg\n3,70,lost.jpg\n")
    for name in ("photos/a.jpg", "photos/c.bmp", "elsewhere/b.jpg"):
        study.write(name, b"")
    (study.folder / "photos/south").symlink_to(study.folder / "elsewhere")
    tables = study.harmonise('path = "photos"\ntable = "tables"', "checkup")
    assert owners(tables, "age") == {"a.jpg": ("1", "left", 50), "south/b.jpg": ("2", "left", 60)}
    assert found(tables, "file", "row", "reason") == [("tables/south.csv", 3, "photograph not found")]
    assert "The .bmp files in photos were not read" in tables["notes"][0]
