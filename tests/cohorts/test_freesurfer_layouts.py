"""FreeSurfer's longitudinal stream, nested folders, and the pipelines that write beside it."""

import sys

import pytest
from sklearn.linear_model import LogisticRegression

import cohortex
from cohortex import SourceError
from cohortex.harmonise.cohort import harmonise
from studies import found, invented_scans, table_cohort

VISITS = "participant_id,visit_id,age\n{0},{1},70\n{0},{2},72\n"
SYNTHSEG = "subject,total intracranial,left hippocampus,left accumbens area,ctx-lh-entorhinal\n{},1400000,{},600,2000\n"
APARC = "# ColHeaders StructName GrayVol ThickAvg\nentorhinal 1800 3.25\n"


def write_subjects(study, volumes):
    for name, volume in volumes.items():
        study.write(f"fs/{name}/stats/aseg.stats", f"# ColHeaders Volume_mm3 StructName\n{volume} Left-Hippocampus\n")


def write_table(study, volumes):
    rows = "".join(f"{name}\t{volume}\n" for name, volume in volumes.items())
    study.write("fs/aseg.tsv", f"Measure:volume\tLeft-Hippocampus\n{rows}")


def read(study, settings="", people=None):
    if people:
        study.write("people.csv", people)
        settings = f'table = "people.csv"\n{settings}'
    return study.harmonise(f'path = "fs"\n{settings}', adapter="freesurfer")


def scans(tables, *names):
    return tables["scans"].sort("volume_hippocampus_lh").select(*names, "volume_hippocampus_lh").rows()


BOTH_STREAMS = {"A_1": 3001, "A_2": 3002, "A_1.long.A": 3101, "A_2.long.A": 3102, "A": 3900}


@pytest.mark.parametrize("write", [write_subjects, write_table])
@pytest.mark.parametrize(
    ("settings", "volumes", "left_out"),
    [("", (3001, 3002), "longitudinal stream"), ('stream = "longitudinal"', (3101, 3102), "cross-sectional stream")],
)
def test_a_session_is_read_from_one_stream_and_a_base_is_no_scan(study, write, settings, volumes, left_out):
    write(study, BOTH_STREAMS)
    tables = read(study, settings, VISITS.format("A", 1, 2))
    assert scans(tables, "participant_id", "scan_id", "age") == [
        ("A", "A_1", 70, volumes[0]),
        ("A", "A_2", 72, volumes[1]),
    ]
    assert sorted(found(tables, "participant_id", "reason")) == sorted(
        [("A", "longitudinal base"), *[("A", left_out)] * 2]
    )
    assert tables["participants"].height == 1
    assert tables["notes"] == []


def test_one_person_is_never_read_from_both_streams_and_a_mixed_cohort_says_so(study):
    write_subjects(study, {"A_1": 3001, "A_1.long.A": 3101, "A_2.long.A": 3102, "B": 3200})
    tables = read(study)
    assert scans(tables, "participant_id", "visit_id", "pipeline") == [
        ("A", "1", "freesurfer-long", 3101),
        ("A", "2", "freesurfer-long", 3102),
        ("B", "1", "freesurfer", 3200),
    ]
    assert "longitudinal stream" in tables["notes"][0]


def test_the_fuller_of_two_bases_is_read_and_is_the_person(study):
    write_subjects(study, {"a.long.old": 3001, "a.long.new": 3101, "b.long.new": 3102})
    tables = read(study)
    assert scans(tables, "participant_id") == [("new", 3101), ("new", 3102)]
    assert found(tables, "participant_id", "reason") == [("new", "longitudinal stream")]


def test_a_base_belongs_to_the_person_of_its_sessions(study):
    write_subjects(study, {"x.long.template": 3001, "template": 3900})
    tables = read(study, people="participant_id,scan_id\nP7,x\n")
    assert found(tables, "participant_id", "reason") == [("P7", "longitudinal base")]
    assert tables["notes"] == []


def test_the_folders_of_sessions_keep_visits_apart_where_the_table_names_none(study):
    write_subjects(study, {"P7/bl/fs": 3001, "P7/m24/fs": 3002})
    assert read(study, people="participant_id,sex\nP7,F\n")["visits"].height == 2


def test_bases_of_one_name_in_two_folders_are_two_people(study):
    write_subjects(study, {"P/p1.long.base": 3001, "P/p2.long.base": 3002, "Q/q1.long.base": 3003})
    assert scans(read(study), "participant_id") == [("P/base", 3001), ("P/base", 3002), ("Q/base", 3003)]


@pytest.mark.parametrize("write", [write_subjects, write_table])
@pytest.mark.parametrize(
    ("first", "second", "people"),
    [
        ("sub-1/ses-a", "sub-1/ses-b", VISITS.format("sub-1", "a", "b")),
        ("sub-1/ses-a", "sub-1/ses-b", "participant_id,session_id,age\n1,ses-a,70\n1,ses-b,72\n"),
        ("north/sub-1/ses-01/anat/fs", "north/sub-1/ses-02/anat/fs", VISITS.format("sub-1", 1, 2)),
        ("P7/bl/freesurfer", "P7/m24/freesurfer", VISITS.format("P7", "bl", "m24")),
        ("bl/P7", "m24/P7", VISITS.format("P7", "bl", "m24")),
        ("x/P7/fs", "y/P7/fs", "participant_id,scan_id,age\nP7,x/P7/fs,70\nP7,y_P7_fs,72\n"),
        ("sub-1_ses-a.long.t", "sub-1_ses-b.long.t", VISITS.format("sub-1", "a", "b")),
        ("x.long.t", "y.long.t", "participant_id,scan_id,age\nP7,x,70\nP7,y.long.t,72\n"),
    ],
)
def test_nested_and_longitudinal_scans_find_their_person_and_visit(study, write, first, second, people):
    write(study, {first: 3001, second: 3002})
    tables = read(study, people=people)
    assert scans(tables, "age") == [(70, 3001), (72, 3002)]
    assert (tables["participants"].height, tables["visits"].height) == (1, 2)
    assert found(tables) == []


def test_nested_folders_that_do_not_say_whose_they_are(study):
    write_subjects(study, {"1/2": 3001, "1/3": 3002, "2/2": 3003})
    assert "id_pattern" in read(study)["notes"][0]
    with pytest.raises(SourceError, match="Several of the folders"):
        read(study, people="participant_id\n1\n2\n")
    tables = read(study, "id_pattern = '(.+)/(.+)'")
    assert scans(tables, "participant_id", "visit_id") == [("1", "2", 3001), ("1", "3", 3002), ("2", "2", 3003)]


def test_links_are_followed_once_and_tables_beside_subjects_are_pointed_out(study):
    write_subjects(study, {"a": 3001, "../elsewhere/b": 3002})
    (study.folder / "fs/more").symlink_to(study.folder / "elsewhere")
    (study.folder / "fs/loop").symlink_to(study.folder / "fs")
    study.write("fs/stats/aseg.tsv", "Measure:volume\tLeft-Hippocampus\nc\t3003\n")
    tables = read(study)
    assert scans(tables, "participant_id") == [("a", 3001), ("b", 3002)]
    assert any("only the subject folders" in note for note in tables["notes"])


def test_tables_and_people_in_a_file_for_each_site(study):
    for site, volume, age in (("north", 3001, 70), ("south", 3002, 80)):
        study.write(f"fs/{site}/aseg.tsv", f"Measure:volume\tLeft-Hippocampus\n{site}1\t{volume}\n")
        study.write(f"people/{site}.csv", f"participant_id,age\n{site}1,{age}\n")
    assert scans(read(study, 'table = "people"'), "age") == [(70, 3001), (80, 3002)]


def test_recon_all_clinical_and_synthseg_have_pipelines_of_their_own(study):
    write_subjects(study, {"full": 3001})
    for name, volume in {"full": 3900, "clinical": 3002, "bare": 3003, "crashed": 3900}.items():
        study.write(f"fs/{name}/stats/synthseg.vol.csv", SYNTHSEG.format("native", volume))
    study.write("fs/clinical/stats/lh.aparc.stats", APARC)
    study.write("fs/crashed/scripts/recon-all.log", "")
    study.write("fs/crashed/mri/orig.mgz", "")
    tables = read(study)
    assert scans(tables, "scan_id", "pipeline", "etiv", "volume_entorhinal_lh") == [
        ("full", "freesurfer", None, None, 3001),
        ("clinical", "recon-all-clinical", 1400000, 1800, 3002),
        ("bare", "synthseg", 1400000, None, 3003),
    ]
    assert found(tables, "participant_id", "reason") == [("crashed", "no stats files")]


@pytest.mark.parametrize(
    "files",
    [
        {"a/vol.csv": "T1", "b/vol.csv": "T1"},
        {"a.csv": "T1", "b.csv": "T1"},
        {"x/vol.csv": "a", "y.csv": "b"},
        {"a/vol.csv": "a_T1", "b/vol.csv": "b_T1"},
    ],
)
def test_synthseg_files_of_one_scan_each(study, files):
    for (file, row), volume in zip(files.items(), (3001, 3002), strict=True):
        study.write(f"fs/{file}", SYNTHSEG.format(row, volume))
    study.write("fs/qc.csv", "subject,brainstem,putamen+pallidum,hippocampus+amygdala\na,0.8,0.9,0.8\n")
    tables = read(study, people="participant_id,age\na,70\nb,80\n")
    assert scans(tables, "age", "pipeline", "volume_accumbens_lh") == [
        (70, "synthseg", 600, 3001),
        (80, "synthseg", 600, 3002),
    ]
    assert found(tables) == []


def test_a_synthseg_table_needs_no_header_over_its_names(study):
    study.write("fs/volumes.csv", SYNTHSEG.format("a", 3001).removeprefix("subject"))
    assert scans(read(study), "scan_id", "pipeline") == [("a", "synthseg", 3001)]


def test_synthseg_never_completes_a_freesurfer_scan(study):
    write_table(study, {"a": 3001})
    study.write("fs/synthseg.csv", SYNTHSEG.format("a", 3900) + "b,1400000,3002,600,2000\n")
    tables = read(study)
    assert scans(tables, "scan_id", "pipeline", "volume_accumbens_lh") == [
        ("a", None, None, 3001),
        ("b", "synthseg", 600, 3002),
    ]
    assert found(tables, "participant_id", "reason") == [("a", "other pipeline")]


def test_enigma_files_make_one_scan_though_one_rounds_the_intracranial_volume(study):
    study.write("fs/CorticalMeasuresENIGMA_ThickAvg.csv", "SubjID,R_insula_thickavg,ICV\na,2.9,1234564.9\n")
    study.write("fs/LandRvolumes.csv", "SubjID,Lhippo,Rhippo,Rput,ICV\na,3001,x,4500,1.23456e+06\n")
    tables = read(study)
    assert scans(tables, "thickness_insula_rh", "volume_hippocampus_rh", "volume_putamen_rh", "etiv") == [
        (2.9, None, 4500, 1234564.9, 3001)
    ]
    assert found(tables) == []


def test_the_file_of_one_scan_is_not_named_in_what_reaches_reports(study):
    study.write("fs/SECRET/vol.csv", SYNTHSEG.format("T1", 3001))
    study.write("fs/SECRET_pial.tsv", "lh.aparc.pial.thickness\tlh_insula_thickness\nT1\t3\n")
    study.configure('[cohorts.c]\nadapter = "freesurfer"\npath = "fs"')
    loaded = study.load()
    cohort = harmonise(loaded.cohorts["c"], loaded.folder, loaded.dictionary)
    assert cohort.notes
    assert "SECRET" not in str([cohort.notes, cohort.origins, cohort.files_read])


class Volumes(cohortex.SklearnScorer):
    name = "volumes"
    requires = ("etiv", "volume_hippocampus_lh")

    def estimator(self):
        return LogisticRegression()


@cohortex.hookimpl
def register_scorers(register):
    register(Volumes)


def test_a_model_of_volumes_of_unstated_origin_scores_both_streams_and_refuses_other_methods(study):
    study.write("clinic.csv", invented_scans(80).select("participant_id", "diagnosis", *Volumes.requires))
    etiv = "# Measure EstimatedTotalIntraCranialVol, eTIV, Volume, 1400000, mm^3\n"
    for name in ("cross", "t.long.long"):
        study.write(f"fs/{name}/stats/aseg.stats", f"{etiv}# ColHeaders Volume_mm3 StructName\n3000 Left-Hippocampus\n")
    for name in ("clinical", "synthseg"):
        study.write(f"fs/{name}/stats/synthseg.vol.csv", SYNTHSEG.format("native", 3000))
    study.write("fs/clinical/scripts/recon-all-clinical.log", "")
    study.registry.add("test", lambda: sys.modules[__name__])
    study.configure(
        table_cohort("clinic"),
        '[cohorts.ward]\nadapter = "freesurfer"\npath = "fs"',
        '[models.m]\nscorer = "volumes"\ntrain = "clinic"\nscore = "ward"\ntarget = "diagnosis = \'dementia\'"',
    )
    study.run()
    assert study.sql("SELECT participant_id, reason FROM scores WHERE cohort = 'ward' ORDER BY 1") == [
        ("clinical", "its pipeline is recon-all-clinical, and the model's is not stated"),
        ("cross", None),
        ("long", None),
        ("synthseg", "its pipeline is synthseg, and the model's is not stated"),
    ]
