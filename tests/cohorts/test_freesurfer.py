"""SUBJECTS_DIRs and stats tables."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortex import BRAIN_FEATURES, SourceError
from cohortex.freesurfer.stats_file import parse_stats
from shared import shared
from studies import found

ASEG = """# cvs_version 8.0.0
# Measure SegmentedTotalIntraCranialVol, sTIV, Segmented Total Intracranial Volume, 1400000.0, mm^3
# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Total Intracranial Volume, 1500000.5, mm^3
# ColHeaders  Index SegId NVoxels Volume_mm3 StructName normMean
  1  17  3900  3812.5  Left-Hippocampus  70.1
  2  53     0     0.0  Right-Hippocampus  0.0
"""


def read(study, settings):
    return study.harmonise(settings, adapter="freesurfer")


def test_real_stats_folders(study):
    tables = read(study, f"path = '{shared('data/freesurfer_stats')}'")
    measures = ("etiv", "volume_hippocampus_lh", "thickness_entorhinal_lh", "volume_entorhinal_lh")
    assert tables["scans"].select("pipeline", "pipeline_version", "atlas", *measures).rows() == [
        ("fastsurfer", "7.4.1", "dkt", 1716082.411583, 3549.7, 2.924, 1609),
        ("freesurfer", "5.3.0", "desikan", 1764143.062994, 4777.0, 3.539, 1973),
        ("freesurfer", "6.0.0", "desikan", 1560838.764254, 4280.4, 3.817, 1988),
        ("freesurfer", "7.0.0", "desikan", 1420434.160521, 4333.5, 3.053, 1673),
    ]
    assert [row.count(None) for row in tables["scans"].select(BRAIN_FEATURES).rows()] == [12, 0, 0, 0]
    assert found(tables) == []


def test_ixi(study):
    folder = shared("data/ixi")
    tables = read(
        study,
        f"""
        path = '{folder}'
        table = '{folder}/IXI_demographics.csv'
        [cohorts.c.columns]
        participant_id = "subject_data_dirname"
        sex = {{ column = "SEX_ID (1=m, 2=f)", codes = {{ 1 = "male", 2 = "female" }} }}
        """,
    )
    assert tables["scans"].select(*BRAIN_FEATURES, "etiv").drop_nulls().shape == (581, 156)
    assert tables["scans"]["age"].count() == 518
    assert (tables["participants"]["sex"] == "female").sum() == 285
    assert found(tables) == []


def test_aomic_tables_agree_with_the_stats_files_they_were_made_from(study):
    folder = shared("data/aomic_piop2")
    tables = read(study, f"path = '{folder}'\ntable = '{folder}/participants.tsv'")
    assert tables["scans"].select(BRAIN_FEATURES).drop_nulls().shape == (226, 155)
    assert (tables["scans"]["age"].count(), tables["participants"]["sex"].count()) == (224, 225)
    raw = read(study, f"path = '{shared('data/freesurfer_stats/v6.0_aomic_sub-0001')}'")
    assert tables["scans"].select(BRAIN_FEATURES).row(0) == raw["scans"].select(BRAIN_FEATURES).row(0)


def test_release_8_failed_segmentations_and_folders_that_are_not_scans(study):
    for subject in ("s1", "fsaverage", "s1.long.base"):
        study.write(f"subjects/{subject}/stats/aseg.stats", ASEG)
    study.write("subjects/cut/stats/aseg.stats", ASEG[: ASEG.index("12.5")])
    study.write("subjects/crashed/mri/orig.mgz", b"")
    tables = read(study, 'path = "subjects"')
    assert tables["scans"].select("scan_id", "etiv", "volume_hippocampus_lh").rows() == [
        ("s1", 1500000.5, 3812.5),
        ("cut", 1500000.5, None),
    ]
    assert found(tables, "participant_id", "variable", "reason") == [
        ("crashed", None, "no stats files"),
        ("cut", None, "unreadable line"),
        ("base", None, "longitudinal stream"),
        ("base", "volume_hippocampus_rh", "out of range"),
    ]


@pytest.mark.parametrize(
    ("names", "people", "settings"),
    [
        (("sub-1_ses-01", "sub-1_ses-02"), "participant_id,visit_id,age\nsub-1,1,70\nsub-1,2,72\n", ""),
        (("x", "y"), "participant_id,scan_id,age\nsub-1,y,72\nsub-1,x,70\n", ""),
        (("x", "y"), "participant_id,scan_id,date,age\nsub-1,y,2022-01-01,72\nsub-1,x,2020-01-01,70\n", ""),
        (("sub-1.a", "sub-1.b"), "participant_id,visit_id,age\nsub-1,a,70\nsub-1,b,72\n", "id_pattern = '(.*)\\.(.)'"),
    ],
)
def test_repeat_scans_find_their_person_and_visit(study, names, people, settings):
    for name in names:
        study.write(f"subjects/{name}/stats/aseg.stats", ASEG)
    study.write("people.csv", people)
    scans = read(study, f'path = "subjects"\ntable = "people.csv"\n{settings}')["scans"]
    assert scans.select("participant_id", "scan_id", "age", "selected").rows() == [
        ("sub-1", names[0], 70, True),
        ("sub-1", names[1], 72, True),
    ]


def test_tables_with_the_same_names_but_other_measures_are_not_read(study):
    study.write("tables/1.txt", "lh.aparc.thickness lh_entorhinal_thickness\n/data/s1/ 3.5\n")
    study.write("tables/2.txt", "lh.aparc.pial.thickness\tlh_entorhinal_thickness\ns1\t3.1\n")
    study.write("tables/3.txt", "lh.aparc.DKTatlas.thickness\tlh_entorhinal_thickness\ns1\t3.2\n")
    study.write("tables/4.txt", "Measure:mean,Left-Accumbens-area\ns1,80\n")
    study.write("tables/5.txt", "Measure:volume,Left-Accumbens-area\ns1,500\n")
    tables = read(study, 'path = "tables"')
    assert tables["scans"].select("scan_id", "atlas", "thickness_entorhinal_lh", "volume_accumbens_lh").rows() == [
        ("s1", "desikan", 3.5, 500)
    ]
    assert len(tables["notes"]) == 3


def test_a_stats_table_that_went_through_pandas(study):
    study.write("tables/1.csv", "Unnamed: 0,lh.aparc.thickness,lh_entorhinal_thickness\n0,s1,3.5\n")
    assert read(study, 'path = "tables"')["scans"]["scan_id"].to_list() == ["s1"]
    study.write("tables/1.csv", ",lh_entorhinal_thickness\ns1,3.5\n")
    with pytest.raises(SourceError, match="has no header"):
        read(study, 'path = "tables"')


def test_a_table_that_matches_no_scan_is_an_error(study):
    study.write("subjects/IXI002/stats/aseg.stats", ASEG)
    study.write("people.csv", "participant_id,age\n2,70\n")
    with pytest.raises(SourceError, match=r"people\.csv.*id_pattern"):
        read(study, 'path = "subjects"\ntable = "people.csv"')


@given(length=st.integers(0, len(ASEG)))
def test_a_file_cut_anywhere_gives_whole_values_or_none(length):
    stats = parse_stats(ASEG[:length])
    assert stats.measures.get("eTIV", (3, "1500000.5")) == (3, "1500000.5")
    volumes = {name: row["Volume_mm3"] for name, (_, row) in stats.structures.items()}
    assert volumes.items() <= {"Left-Hippocampus": "3812.5", "Right-Hippocampus": "0.0"}.items()
