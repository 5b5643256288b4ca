"""Tables that resemble one another, by their columns or their names."""

import pytest

MERGED = "RID,VISCODE,EXAMDATE,{},DX,MMSE\n1,bl,2012-03-05,CN,CN,29\n"


def read(study, files, settings="", adapter="adni"):
    for name, content in files.items():
        study.write(f"raw/{name}.csv", content)
    return study.harmonise(f'path = "raw"\n{settings}', adapter=adapter)


def mmse(people, score):
    return "PHASE,RID,VISCODE,MMSCORE\n" + "".join(f"ADNI3,{person},bl,{score}\n" for person in people)


@pytest.mark.parametrize("mark", ["DX_bl", "DX.bl", "dx_bl"])
@pytest.mark.parametrize("name", ["ATROPHY_01Jan2020", "ATROPHY_01Jan2025"])
def test_a_column_that_differs_by_punctuation_does_not_make_a_table_adnimerge(study, mark, name):
    other = "RID,VISCODE,EXAMDATE,DXBL,DX\n1,m12,2013-03-05,AD,Dementia\n"
    tables = read(study, {"ADNIMERGE_01Jan2024": MERGED.format(mark), name: other})
    assert tables["visits"].select("visit_id", "diagnosis", "mmse").rows() == [("bl", "unimpaired", 29)]


def test_a_mapped_column_is_not_taken_from_a_table_that_only_resembles_it(study):
    files = {"ADNIMERGE": MERGED.format("DX_bl"), "ATROPHY": "RID,VISCODE,DXBL\n1,bl,AD\n"}
    tables = read(study, files, 'columns.entry = "DX_bl"\n[variables.entry]\nkind = "text"')
    assert tables["visits"]["entry"].to_list() == ["CN"]


def test_a_mapped_column_that_several_tables_have_is_pointed_out(study):
    files = {"MMSE": mmse([1], 29), "ELECSYS": "RID,VISCODE,TAU\n1,bl,250\n", "ALZBIO": "RID,VISCODE,TAU\n2,bl,80\n"}
    notes = read(study, files, 'columns.tau = "TAU"\n[variables.tau]')["notes"]
    assert any("tau was read from several tables" in note for note in notes)


@pytest.mark.parametrize(
    ("later_name", "later_people", "scores"),
    [
        ("MMSE_01Jan2025 (1)", [1], [25]),
        ("All_Subjects_MMSE_01Jan2025", range(1, 10), [25] * 9),
        ("Substudy_MMSE_01Jan2025", [11], [20] * 10 + [25]),
    ],
)
def test_a_later_file_displaces_only_a_table_of_its_name_or_with_its_people(study, later_name, later_people, scores):
    tables = read(study, {"MMSE_01Jan2024": mmse(range(1, 11), 20), later_name: mmse(later_people, 25)})
    assert sorted(tables["visits"]["mmse"]) == scores


def test_a_later_extract_of_a_few_columns_does_not_displace_the_whole_file(study):
    files = {
        "investigator_nacc72": "NACCID,NACCVNUM,NACCUDSD,NACCMMSE\nA,1,3,25\n",
        "smith_nacc73": "NACCID,NACCVNUM,NACCUDSD,CDRSUM\nA,1,3,2\n",
    }
    assert read(study, files, adapter="nacc")["visits"].select("mmse", "cdr_sum").rows() == [(25, 2)]


@pytest.mark.parametrize("release", ["DEV", "FREEZE", "72"])
def test_clariti_adds_its_scans_to_those_of_scan(study, release):
    pet = "NACCID,SCANDATE,TRACER,CENTILOIDS\nA,2024-01-20,4,10\n"
    mri = "NACCID,SCANDT,LONI_IMAGE_T1,LH_ENTORHINAL_AVGTH\nA,2024-01-20,I1,3.1\n"
    files = {
        "investigator_scan_amyloidpetgaain_nacc73": pet,
        f"investigator_clariti_amyloidpetgaain_nacc{release}": pet + "B,2024-01-20,10,70\n",
        "investigator_scan_mrisbm_nacc73": mri,
        f"investigator_clariti_mrisbm_nacc{release}": mri + "B,2024-01-20,I2,2.9\n",
    }
    tables = read(study, files, adapter="nacc")
    assert tables["pet"].select("tracer", "centiloid").rows() == [("florbetaben", 10), ("flutemetamol", 70)]
    assert tables["scans"]["scan_id"].to_list() == ["scan_I1", "scan_I2"]


@pytest.mark.parametrize("rid", ["04013", '"4,013"', "4.013", "4\u00a0013"])
def test_a_rid_that_a_spreadsheet_respelt_in_one_table_is_the_same_person(study, rid):
    tables = read(study, {"MMSE": mmse([4013], 29), "CDR": f"PHASE,RID,VISCODE,CDGLOBAL\nADNI3,{rid},bl,0.5\n"})
    assert tables["visits"].select("participant_id", "mmse", "cdr_global").rows() == [("4013", 29, 0.5)]
