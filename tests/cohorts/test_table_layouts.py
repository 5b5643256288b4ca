"""BIDS tables, and tables of brain features under other programs' names."""

import polars as pl
import pytest

from cohortex import BRAIN_FEATURES, SourceError
from shared import shared
from studies import found

SYNTHSEG = "participant_id,total intracranial,left hippocampus\na,1400000,3900\n"


def test_the_sessions_of_bids_are_visits_with_ages_of_their_own(study):
    study.write("participants.tsv", "participant_id\tsex\tage\nsub-a\tF\t60\nsub-b\tM\t80\n")
    study.write(
        "phenotype/tests.tsv", "participant_id\tsession_id\tage\tmmse\nsub-a\tses-1\t61\t29\nsub-a\tses-2\t63\t25\n"
    )
    tables = study.harmonise('path = "participants.tsv"\njoin = "phenotype"')
    assert tables["visits"].select("participant_id", "visit_id", "age", "mmse").rows() == [
        ("sub-a", "ses-1", 61, 29),
        ("sub-a", "ses-2", 63, 25),
        ("sub-b", "1", 80, None),
    ]
    assert found(tables) == []


def test_a_file_without_ids_takes_them_from_its_bids_name_which_no_note_repeats(study):
    study.write("bids/sub-a/sub-a_sessions.tsv", "session_id\tage\tmmse\nses-1\t70\t29\nses-2\t72\t28\n")
    study.write("bids/sub-b/sub-b_ses-9_tests.tsv", "age\tmoca\n80\t22\n")
    tables = study.harmonise('path = "bids/sub-*/*.tsv"')
    assert tables["visits"].select("participant_id", "visit_id", "age").rows() == [
        ("sub-a", "ses-1", 70),
        ("sub-a", "ses-2", 72),
        ("sub-b", "ses-9", 80),
    ]
    assert "bids/sub-*/sub-*_sessions.tsv lacks moca" in tables["notes"][0]


def test_a_scanners_session_id_does_not_replace_dated_visits(study):
    study.write("mri.csv", "participant_id,session_id,date,etiv\na,MR1,2020-02-01,1500000\n")
    tables = study.read_table("participant_id,date\na,2020-01-01\na,2022-01-01\n", 'join = "mri.csv"')
    assert tables["visits"].height == 2
    assert tables["scans"]["visit_id"].to_list() == ["2020-01-01"]


@pytest.mark.parametrize("files", ['path = "*.csv"', 'path = "a.csv"\njoin = "b.csv"'])
def test_row_numbers_are_ids_only_in_a_single_file(study, files):
    study.write("a.csv", "age,mmse\n70,29\n80,20\n")
    study.write("b.csv", "age,moca\n60,25\n")
    numbered = "\ncolumns.participant_id = { row_number = true }"
    assert study.harmonise('path = "a.csv"' + numbered)["visits"]["age"].to_list() == [70, 80]
    with pytest.raises(SourceError, match="different people would get the same id"):
        study.harmonise(files + numbered)


def test_a_joined_file_is_timed_by_its_own_follow_up_years(study):
    study.write("mri.csv", "participant_id,follow_up_years,etiv\na,1.9,1500000\n")
    tables = study.read_table("participant_id,visit_id,follow_up_years\na,x,0\na,y,2\n", 'join = "mri.csv"')
    assert tables["scans"]["visit_id"].to_list() == ["y"]


def test_tables_in_subfolders_are_pointed_out(study):
    study.write("raw/a.csv", "participant_id\na\n")
    study.write("raw/more/b.csv", "participant_id\nb\n")
    assert "raw leaves out the tables in its subfolders" in study.harmonise('path = "raw"')["notes"][0]
    both = study.harmonise('path = ["raw", "raw/*/*"]')
    assert (both["participants"].height, both["notes"]) == (2, [])


def test_a_structure_is_read_under_whichever_name_a_row_has_it(study):
    tables = study.read_table("participant_id,Right-Thalamus,Right-Thalamus-Proper\na,7000,\nb,,6000\n")
    assert tables["scans"]["volume_thalamus_rh"].to_list() == [7000, 6000]


def test_enigma_names_need_no_mapping_and_only_they_make_icv_an_etiv(study):
    tables = study.read_table("participant_id,Lamyg,Ramyg,L_cuneus_thickavg,ICV\na,1500,x,1.9,1400000\n")
    names = ("volume_amygdala_lh", "volume_amygdala_rh", "thickness_cuneus_lh", "etiv", "pipeline")
    assert tables["scans"].select(names).rows() == [(1500, None, 1.9, 1400000, "freesurfer")]
    assert found(tables) == []
    assert study.read_table("participant_id,ICV\na,1400000\n")["scans"].is_empty()


def test_synthseg_is_told_apart_and_never_mixed_into_another_scan(study):
    assert study.read_table(SYNTHSEG)["scans"].select("pipeline", "etiv").rows() == [("synthseg", 1400000)]
    study.write("cortex.csv", "participant_id,lh_entorhinal_thickness\na,3.2\n")
    with pytest.raises(SourceError, match=r"t\.csv and cortex\.csv .* different pipelines"):
        study.read_table(SYNTHSEG, 'join = "cortex.csv"')
    with_its_volume = study.read_table(SYNTHSEG.replace("left hippocampus", "Left-Hippocampus"))
    assert "pipeline" not in with_its_volume["scans"]


@pytest.mark.parametrize(
    "header", ["Measure:mean,Left-Accumbens-area\na,80", "lh.aparc.pial.thickness,lh_insula_thickness\na,3"]
)
def test_other_measures_under_the_same_names_are_not_read(study, header):
    tables = study.read_table(header, f'columns.participant_id = "{header.partition(",")[0]}"')
    assert tables["scans"].is_empty()
    assert "bear brain features' names" in tables["notes"][0]


@pytest.mark.parametrize("ids", [("sub-1_ses-1", "sub-1_ses-2"), ("x.long.A", "y.long.A")])
def test_the_names_of_scans_as_participant_ids_are_pointed_out(study, ids):
    assert "both sides of a split" in study.read_table("participant_id\n" + "\n".join(ids))["notes"][0]


def test_sites_that_are_alike_get_no_caution(study):
    rows = [f"p{n},{'AB'[n % 2]},{60 + n // 2},{1_300_000 + 5000 * n}\n" for n in range(60)]
    assert study.read_table("participant_id,site,age,etiv\n" + "".join(rows))["notes"] == []


def test_fcon1000(study):
    path = shared("data/fcon1000/fcon1000.csv")
    settings = f"path = '{path}'\ncolumns.participant_id = 'sub_id'\n"
    assert any("Most values of sex" in note for note in study.harmonise(settings)["notes"])

    tables = study.harmonise(settings + "columns.sex = { column = 'sex', codes = { 0 = 'female', 1 = 'male' } }")
    scans, source = tables["scans"], pl.read_csv(path).sort("sub_id")
    assert len(set(scans.columns) & set(BRAIN_FEATURES)) == 19
    assert "atlas" not in scans
    assert scans["volume_thalamus_lh"].to_list() == source["Left-Thalamus-Proper"].to_list()
    assert scans["etiv"].to_list() == pytest.approx(source["eTIV"].to_list())
    assert scans["site"].to_list() == source["site"].to_list()
    destrieux, etiv, age, repeated = tables["notes"]
    assert "Destrieux" in destrieux
    assert "at Newark, Oxford, PaloAlto, Pittsburgh is" in etiv
    assert "variance of age" in age
    # Two ids at one site have one and the same scan.
    assert source.select("eTIV", "Left-Hippocampus").is_duplicated().sum() == 2
    assert "have the very same" in repeated
