"""MCSA's wide table. No header of it is public, so these files have the columns that are known."""

import datetime as dt

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from cohortex import SourceError, StudyError
from cohortex_mcsa.adapter import McsaAdapter
from cohortex_mcsa.simulator import POPULATION
from studies import found

FILE = "raw/MCSA_Data_15Jan2026.csv"
IN_2025 = "mcsa_id,visit_num,visitdate,imagingdate,calc_age_vis,male,any_e4,FCOGIMPR,SPM12_PIB_RATIO,SPM12_PIB_CENTILOID,ABNORMAL_SPM12_PIB"
IN_2026 = (
    "MCSA_ID,visit_num,VisitDate,ImagingDate,calc_age_vis,Male,Any_E4,FCOGIMPR,PIB_SUVR,PIB_CENTILOID,ABNORMAL_PIB"
)
ROWS = """
MCSA_00003,1,1950-01-01,1950-03-15,70.0,1,1,0,1.19,-4,0
MCSA_00003,2,1951-04-01,1951-05-01,71.25,1,1,1,NA,.,
MCSA_00003,3,1952-07-01,1953-07-01,72.5,1,1,3,1.45,18.9,0
MCSA_00004,1,1950-01-01,1950-01-01,88.0,0,0,4,1.42,16.2,0
MCSA_00005,1,1950-01-01,,61.0,0,,0,2.1,76.6,1
"""
TESTED = "MCSA_ID,visit_num,calc_age_vis,FCOGIMPR,pzmemory,MMSEcalc,ECOG_Global,Words\nA,1,70,0,-0.5,28,1.5,41\nB,1,71,0,0.2,29,1.2,99\n"


def read(study, settings="", content=IN_2026 + ROWS, path="raw"):
    study.write(FILE, content)
    return study.harmonise(f'path = "{path}"\n{settings}', adapter="mcsa")


def noted(tables, words):
    return [note for note in tables["notes"] if words in note]


@pytest.mark.parametrize("header", [IN_2025, IN_2026])
@pytest.mark.parametrize("path", ["raw", FILE])
def test_both_spellings_from_the_folder_or_the_file(study, header, path):
    tables = read(study, content=header + ROWS, path=path)
    assert tables["participants"].select("participant_id", "sex").rows() == [
        ("MCSA_00003", "male"),
        ("MCSA_00004", "female"),
        ("MCSA_00005", "female"),
    ]
    assert tables["pet"].select("visit_id", "tracer", "suvr", "centiloid", "positive").rows() == [
        ("1", "pib", 1.19, -4, False),
        ("3", "pib", 1.45, 18.9, False),
        ("1", "pib", 1.42, 16.2, False),
        ("1", "pib", 2.1, 76.6, True),
    ]


def test_shifted_dates_are_kept_and_give_only_intervals(study):
    tables = read(study)
    assert tables["visits"].select("date", "age").rows()[:2] == [
        (dt.date(1950, 1, 1), 70),
        (dt.date(1951, 4, 1), 71.25),
    ]
    assert tables["pet"]["gap_days"].to_list() == [73, 365, 0, 0]
    assert tables["pet"]["age"].to_list() == pytest.approx([70.1999, 73.4993, 88, 61], abs=1e-4)
    assert noted(tables, "calendar dates are not")


def test_dementia_is_3_and_4_is_no_diagnosis(study):
    tables = read(study)
    assert tables["visits"]["diagnosis"].to_list() == ["unimpaired", "mci", "dementia", None, "unimpaired"]
    assert found(tables, "file", "row", "variable", "value", "reason") == [(FILE, 5, "diagnosis", "4", "unknown code")]


def test_a_carrier_has_no_allele_count(study):
    assert read(study)["participants"].select("apoe4_carrier", "apoe4_count").rows() == [
        (True, None),
        (False, 0),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("settings", "positive", "rule"),
    [
        ("", [False, False, False, True], "MCSA's abnormal PiB flag"),
        ('positivity = "suvr"', [False, True, False, True], "SUVR > 1.42"),
        ('columns.amyloid_positive.expr = "PIB_CENTILOID > 12"', [False, True, True, True], "PIB_CENTILOID > 12"),
    ],
)
def test_the_positivity_rule_is_recorded(study, settings, positive, rule):
    tables = read(study, settings)
    assert tables["pet"].select("positive", "rule").rows() == [(status, rule) for status in positive]
    assert tables["visits"]["amyloid_positive"].to_list() == [positive[0], None, *positive[1:]]


def test_two_positivity_rules_are_refused(study):
    with pytest.raises(StudyError, match="two rules"):
        read(study, 'positivity = "suvr"\ncolumns.amyloid_positive = "ABNORMAL_PIB"')


def test_one_rule_never_stands_in_for_the_other(study):
    unflagged = read(study, content="MCSA_ID,visit_num,Male,PIB_SUVR\nA,1,1,1.9\n")
    assert "amyloid_positive" not in unflagged["visits"].columns
    assert noted(unflagged, 'Set positivity = "suvr"')
    unmeasured = read(study, 'positivity = "suvr"', "MCSA_ID,visit_num,Male,ABNORMAL_PIB\nA,1,1,1\n")
    assert "amyloid_positive" not in unmeasured["visits"].columns
    assert noted(unmeasured, "found no SUVR column")


def test_without_recall_it_says_so_and_lists_the_columns(study):
    tables = read(study, content=TESTED)
    (note,) = noted(tables, "No recall column")
    assert note.endswith(
        f"{FILE} has: MCSA_ID, visit_num, calc_age_vis, FCOGIMPR, pzmemory, MMSEcalc, ECOG_Global, Words."
    )
    assert noted(tables, "No ECog column")
    assert tables["visits"].select("memory_composite_z", "mmse_converted").rows() == [(-0.5, 28), (0.2, 29)]
    assert not {"recall_z", "mmse", "ecog_self", "ecog_informant", "scd"} & set(tables["visits"].columns)


def test_the_user_names_recall_and_ecog(study):
    tables = read(study, 'columns = { ravlt_immediate = "Words", ecog_self = "ECOG_Global" }', TESTED)
    assert tables["visits"].select("ravlt_immediate", "scd").rows() == [(41, True), (None, False)]
    assert found(tables) == [(3, "ravlt_immediate", "99", "out of range")]
    assert not noted(tables, "is mapped")


def test_a_misspelt_recall_column_is_an_error(study):
    with pytest.raises(SourceError, match=r"'Wordz' \(nearest: Words\)"):
        read(study, 'columns.ravlt_immediate = "Wordz"', TESTED)


def test_recall_can_come_in_a_second_file(study):
    study.write("raw/avlt.csv", "MCSA_ID,visit_num,Words\nMCSA_00003,2,33\n")
    visits = read(study, 'columns.ravlt_immediate = "Words"')["visits"]
    assert visits["ravlt_immediate"].to_list() == [None, 33, None, None, None]


def test_the_memory_composite_as_recall_is_recorded(study):
    tables = read(study, 'columns.recall_z = "pzmemory"', TESTED)
    assert tables["visits"].select("recall_z", "recall_test").rows() == [(-0.5, "pzmemory"), (0.2, "pzmemory")]
    assert noted(tables, "count age twice")


def test_a_custom_extract_is_read_by_its_mapping(study):
    settings = 'positivity = "suvr"\ncolumns = { participant_id = "clinic", age = "years", suvr = "ratio" }'
    tables = read(study, settings, "clinic,years,ratio\n007,80,1.6\n")
    assert tables["pet"].select("participant_id", "age", "tracer", "positive").rows() == [("007", 80, "pib", True)]


def test_only_the_newest_data_file_is_read(study):
    study.write("raw/MCSA_Data_04Apr2025.csv", IN_2025 + ROWS.replace("MCSA_00005", "MCSA_00009"))
    study.write("raw/MCSA_Data_Dictionary_20Feb2026.csv", "VARIABLE_NAME,LABEL\nMCSA_ID,Male\nvisit_num,Visit\n")
    study.write("raw/idaSearch_2_20_2026.csv", "Subject ID,Sex,Age\nMCSA_00003,X,0\n")
    tables = read(study)
    assert tables["participants"]["participant_id"].to_list() == ["MCSA_00003", "MCSA_00004", "MCSA_00005"]
    assert tables["visits"]["age"].min() == 61
    assert noted(tables, "the older raw/MCSA_Data_04Apr2025.csv was not")


def test_simulated_people_are_the_same_in_both_spellings_and_can_validate_amyloid_trees(study):
    mapping = "\n".join(f'columns.{name} = "{column}"' for name, column in McsaAdapter.simulated_columns.items())
    spelt = {}
    for year in (2025, 2026):
        (study.folder / str(year)).mkdir()
        McsaAdapter.simulate(study.folder / str(year), 300, 4, year)
        spelt[year] = study.harmonise(f'path = "{year}"\n{mapping}', adapter="mcsa")
    for name in ("participants", "visits", "pet"):
        assert_frame_equal(spelt[2025][name], spelt[2026][name])

    visits, truth = spelt[2026]["visits"], POPULATION.draw(300, 4)
    for name in ("age", "diagnosis", "amyloid_positive", "ravlt_immediate", "ecog_self"):
        assert (visits[name] == truth[name]).all()
        assert visits[name].count() > 0.7 * truth.height
    eligible = visits.filter(pl.col("scd") | (pl.col("diagnosis") == "mci")).drop_nulls("amyloid_positive")
    assert eligible.group_by("diagnosis", "amyloid_positive").len()["len"].gt(20).to_list() == [True] * 4
    assert spelt[2026]["pet"]["participant_id"].is_duplicated().any()
