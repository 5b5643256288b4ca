"""NACC's MRI and PET tables, under their real header lines."""

import csv

import pytest

from cohortex import BRAIN_FEATURES
from shared import shared
from studies import found

SCAN_72, SCAN_74 = "investigator_scan_mrisbm_nacc72.csv", "investigator_scan_clariti_mrisbm_nacc74.csv"
PET_72, PET_74 = "investigator_scan_amyloidpetgaain_nacc72.csv", "investigator_scan_clariti_amyloidpetgaain_nacc74.csv"
PHC = "NACC_ADSP_PHC_T1_FS_2026.02.18.csv"
PHC_HEADER = "NACCID,NACCVNUM,PHC_Age_T1_FS,ScanID,Scan_Date,lh_entorhinal_thickness_combat,Left_Hippocampus_combat,lh_entorhinal_thickness,Left_Hippocampus\n"
STRUCTURES = {"Thalamus-Proper": "thalamus", "Accumbens-area": "accumbens", "Brain-Stem": "brainstem"}


@pytest.fixture(autouse=True)
def two_visits(study):
    study.write(
        "raw/investigator_nacc74.csv",
        "NACCID,NACCVNUM,VISITDATE,NACCAGE,BIRTHYR,BIRTHMO\nNACC000001,1,2021-01-01,70,1950,7\nNACC000001,2,2021-10-28,71,1950,7\n",
    )


def write(study, header, *rows, name=None):
    """Write rows under a real header, whether or not it has the underscores of their keys."""
    line = shared(f"formats/headers/nacc/{header}").read_text().strip()
    lines = [line]
    for row in rows:
        cells = {key.replace("_", ""): str(value) for key, value in ({"NACCID": "NACC000001"} | row).items()}
        lines.append(",".join(cells.get(column.replace("_", ""), "") for column in line.split(",")))
    study.write(f"raw/{name or header}", "\n".join([*lines, ""]))


def read(study, settings=""):
    return study.harmonise(f'path = "raw"\n{settings}', adapter="nacc")


def published_names(table):
    """Return each feature's column in one table, and a plausible value that no other feature has."""
    with shared("formats/nacc_freesurfer_columns.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row[table]]
    named = {}
    for number, row in enumerate(rows):
        structure = STRUCTURES.get(row["structure"], row["structure"].lower().replace("-", "_"))
        side = {"left": "_lh", "right": "_rh", "none": ""}[row["hemisphere"]]
        feature = "etiv" if structure == "etiv" else f"{row['measure']}_{structure}{side}"
        base = {"etiv": 1_500_000, "brainstem": 20_000, "cerebellum_cortex": 50_000}.get(structure, 2000)
        named[feature] = (row[table], 2 + number / 1000 if row["measure"] == "thickness" else base + number)
    return named


@pytest.mark.parametrize(("header", "table"), [(SCAN_72, "column"), (SCAN_74, "column_freeze74")])
def test_scan_gives_143_features_on_the_dkt_atlas(study, header, table):
    named = published_names(table)
    in_cc = {"LEFT_HIPPO": 3.1, "RIGHT_HIPPO": 3.2, "HIPPOCAMPUS": 6.3, "CEREBRUMTCV": 1200}
    write(study, header, dict(named.values()) | in_cc | {"SCANDT": "2021-02-01", "FREESURFER_VERSION": "7.4.1"})
    tables = read(study)
    (scan,) = tables["scans"].to_dicts()
    assert len(named) == 143 + 1
    assert {name: scan[name] for name in (*BRAIN_FEATURES, "etiv") if name in scan} == {name: value for name, (_, value) in named.items()}  # fmt: skip
    assert (scan["pipeline"], scan["pipeline_version"], scan["atlas"]) == ("freesurfer", "7.4.1", "dkt")
    assert found(tables) == []


def test_phc_gives_155_raw_features_and_none_harmonised(study):
    named = published_names("column_phc")
    cells = {f"{column}_combat": value + 0.5 for column, value in named.values()} | dict(named.values())
    study.write(
        f"raw/{PHC}",
        f"NACCID,Scan_Date,{','.join(cells)}\nNACC000001,2021-02-01,{','.join(map(str, cells.values()))}\n",
    )
    (scan,) = read(study)["scans"].to_dicts()
    assert {name: scan[name] for name in (*BRAIN_FEATURES, "etiv")} == {
        name: value for name, (_, value) in named.items()
    }
    assert (scan["pipeline"], scan["atlas"]) == ("freesurfer", "desikan")


@pytest.mark.parametrize("settings", ["", 'columns.scan_id = ["ScanID", "LONI_IMAGE_T1"]'])
def test_an_image_in_both_tables_stays_two_scans_and_phc_is_selected(study, settings):
    study.write(f"raw/{PHC}", PHC_HEADER + "NACC000001,1,70.55,I7,2021-02-01,3.3,3600,,3500\nNACC000001,2,71.3,I8,2021-11-01,3.3,3600,3.1,3400\n")  # fmt: skip
    both = {"LH_ENTORHINAL_AVGTH": 2.9, "LEFT_HIPPOCAMPUS": 3450}
    write(study, SCAN_74, {"SCANDT": "2021-02-01", "LONI_IMAGE_T1": "I7", "LH_ENTORHINAL_AVGTH": 3}, {"SCANDT": "2021-11-01", "LONI_IMAGE_T1": "I8"} | both)  # fmt: skip
    assert read(study, settings)["scans"].select("scan_id", "atlas", "selected", "thickness_entorhinal_lh", "volume_hippocampus_lh").rows() == [
        ("phc_I7", "desikan", True, None, 3500),
        ("scan_I7", "dkt", False, 3, None),
        ("phc_I8", "desikan", True, 3.1, 3400),
        ("scan_I8", "dkt", False, 2.9, 3450),
    ]  # fmt: skip


def test_scans_join_the_nearest_visit_or_get_their_own(study):
    write(
        study,
        SCAN_72,
        *({"SCANDT": date, "LEFT_HIPPOCAMPUS": 3500} for date in ("2021-05-31", "2021-06-01", "2023-07-15")),
    )
    scans = read(study)["scans"]
    assert scans.select("visit_id", "gap_days").rows() == [("1", 150), ("2", -149), ("2023-07-15", 0)]
    assert scans["age"][2] == pytest.approx(73, abs=0.01)


def test_a_phc_visit_number_serves_only_without_a_date(study):
    study.write(
        f"raw/{PHC}", PHC_HEADER + "NACC000001,2,71.3,I7,,,,3.1,3500\nNACC000001,2,73,I8,07/03/2023,,,3.0,3400\n"
    )
    scans = read(study)["scans"].sort("scan_id")
    assert scans.select("visit_id", "age").rows() == [("2", 71.3), ("2023-07-03", 73)]


def test_the_later_phc_release_is_read(study):
    for year, volume in {2023: 3300, 2024: 3400}.items():
        study.write(
            f"raw/NACC_ADSP_PHC_T1_Freesurfer_{year}.csv", PHC_HEADER + f"NACC000001,1,70.5,I7,,,,3.1,{volume}\n"
        )
    assert read(study)["scans"]["volume_hippocampus_lh"].to_list() == [3400]
    study.write(f"raw/{PHC}", PHC_HEADER + "NACC000001,1,70.5,I7,,,,3.1,3500\n")
    assert read(study)["scans"]["volume_hippocampus_lh"].to_list() == [3500]


def test_a_zero_or_a_volume_in_cc_is_a_finding(study):
    write(
        study, SCAN_72, {"SCANDT": "2021-02-01", "LEFT_HIPPOCAMPUS": 3.5, "LH_ENTORHINAL_GVOL": 0, "BRAIN_STEM": 21000}
    )
    assert found(read(study), "file", "row", "variable", "value", "reason") == [
        (f"raw/{SCAN_72}", 2, "volume_entorhinal_lh", "0", "out of range"),
        (f"raw/{SCAN_72}", 2, "volume_hippocampus_lh", "3.5", "out of range"),
    ]


def test_mixed_protocol_mri_gives_no_scan(study):
    row = {
        "NACCVNUM": 1,
        "MRIYR": 2021,
        "MRIMO": 2,
        "MRIDY": 1,
        "NACCMVOL": 1,
        "NACCICV": 1400,
        "LHIPPO": 3.1,
        "LENTM": 3.4,
    }
    write(study, "investigator_mri_nacc74.csv", row)
    tables = read(study)
    assert tables["scans"].is_empty()
    assert any("investigator_mri_nacc74.csv was not read" in note and "AD score" in note for note in tables["notes"])


def pet(date, tracer, status, centiloid, processed="2022-01-01"):
    return {"SCANDATE": date, "PROCESSDATE": processed, "TRACER": tracer, "AMYLOID_STATUS": status, "CENTILOIDS": centiloid, "GAAIN_SUMMARY_SUVR": 1.1}  # fmt: skip


@pytest.mark.parametrize("header", [PET_72, PET_74])
def test_pet_keeps_a_centiloid_of_minus_4_and_the_latest_processing(study, header):
    first, again = pet("2021-11-01", 4, 0, 15), pet("2021-11-01", 4, 1, 30, processed="2023-05-05")
    write(study, header, pet("2021-02-01", "3.0", "0.0", -4), first, again, pet("2024-01-01", 99, "", ""))
    tables = read(study)
    assert tables["pet"].select("visit_id", "tracer", "suvr", "centiloid", "positive", "rule").rows() == [
        ("1", "florbetapir", 1.1, -4, False, "NACC's AMYLOID_STATUS"),
        ("2", "florbetaben", 1.1, 30, True, "NACC's AMYLOID_STATUS"),
        ("2024-01-01", None, 1.1, None, None, None),
    ]
    assert tables["visits"]["amyloid_positive"].to_list() == [False, True, None]
    assert found(tables, "file", "row", "reason") == [(f"raw/{header}", 3, "superseded")]


def test_legacy_pet_is_no_older_download_of_scan_pet(study):
    write(study, PET_74, pet("2021-11-01", 5, 1, 60))
    write(study, PET_72, pet("2021-11-01", 5, 1, 55))
    write(study, PET_72, pet("2021-02-01", 2, 1, 50), name="investigator_scan_mp_amyloidpetgaain_nacc72.csv")
    assert read(study)["pet"].select("tracer", "centiloid").rows() == [("pib", 50), ("nav4694", 60)]


def test_a_users_positivity_rule_is_the_one_recorded(study):
    write(study, PET_72, pet("2021-02-01", 3, 0, 15))
    tables = read(study, 'columns.amyloid_positive.expr = "CENTILOIDS > 12"')
    assert tables["pet"].select("positive", "rule").rows() == [(True, "CENTILOIDS > 12")]


def test_a_scan_that_failed_either_rating_gives_no_status(study):
    study.write(
        "raw/investigator_scan_mp_amyloidpetgaain_nacc74.csv",
        """
        NACCID,SCANDATE,TRACER,QC_IMAGE,QC_TIMING,AMYLOID_STATUS,CENTILOIDS
        passed,2016-01-20,2,1,1,1,60
        pending,2016-01-20,2,2,,9,20
        moved,2016-01-20,2,0.0,1,1,60
        late,2016-01-20,2,1,0,0,5
        """,
    )
    tables = study.harmonise('path = "raw"', adapter="nacc")
    assert tables["pet"].select("participant_id", "positive").rows() == [("passed", True), ("pending", None)]
    assert found(tables, "participant_id", "reason") == [(name, "failed quality control") for name in ("moved", "late")]
