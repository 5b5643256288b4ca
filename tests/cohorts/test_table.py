"""Several files, joined or stacked."""

import pytest

from shared import shared
from studies import found


def test_files_are_stacked_by_pattern_and_joined(study):
    study.write("demo_a.csv", "ID,Age\n1,70\n")
    study.write("demo_b.csv", "AGE,id\n80,2\n")
    study.write("tests.csv", "ID,mmse\n2,20\n1,28\n3,30\n")
    tables = study.harmonise('path = "demo_*.csv"\njoin = "tests.csv"\ncolumns.participant_id = "ID"')
    assert tables["visits"].select("participant_id", "age", "mmse").rows() == [
        ("1", 70, 28),
        ("2", 80, 20),
        ("3", None, 30),
    ]


def test_a_joined_file_adds_variables_and_never_fills_the_main_files(study):
    study.write("volumes.csv", "Scan,age,Left-Hippocampus VOLUME,ICV\nS1_aseg,19,3500,1400000\n")
    settings = """
    columns = { etiv = "ICV", pipeline = { value = "freesurfer" } }
    [[cohorts.c.join]]
    path = "volumes.csv"
    columns.participant_id = { column = "Scan", pattern = '(.*)_aseg' }
    """
    tables = study.read_table("participant_id,age,etiv\nS1,,1400\n", settings)
    assert tables["scans"].select("age", "etiv", "volume_hippocampus_lh", "pipeline").rows() == [
        (None, 1400000, 3500, "freesurfer")
    ]
    assert found(tables) == []


def test_one_scan_can_be_spread_over_files(study):
    study.write("more.csv", "participant_id,visit_id,volume_brainstem\na,1,20000\n")
    tables = study.read_table(
        "participant_id,visit_id,date,scan_id,etiv\na,1,2020-01-01,S9,1500000\n", 'join = "more.csv"'
    )
    assert tables["scans"].select("scan_id", "etiv", "volume_brainstem").rows() == [("S9", 1500000, 20000)]


def test_a_table_without_brain_features_has_no_scans_and_a_column_can_be_left_unread(study):
    tables = study.read_table("participant_id,age,diagnosis\na,70,free text\n", "columns.diagnosis = []")
    assert tables["scans"].is_empty()
    assert found(tables) == []


def test_nhanes_transport_files(study):
    folder = shared("data/nhanes_2011_2014")
    tables = study.harmonise(f"""
        path = '{folder}/DEMO_*.xpt.gz'
        join = ['{folder}/TCHOL_*.xpt.gz']
        [cohorts.c.columns]
        participant_id = "SEQN"
        age = "RIDAGEYR"
        cholesterol_mmol_l = {{ column = "LBXTC", unit = "mg/dL" }}
        reported = "LBDTCSI"
        [variables.reported]
    """)
    visits = tables["visits"]
    assert visits.height == 19_931
    assert visits["age"].min() == 0
    assert visits["cholesterol_mmol_l"].drop_nulls().to_numpy() == pytest.approx(
        visits["reported"].drop_nulls().to_numpy(), abs=0.006
    )
