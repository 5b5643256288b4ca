"""ADNI's tables, as a few invented rows under the real header lines."""

import csv
from datetime import date

import polars as pl
import pytest

from cohortex import BRAIN_FEATURES, SourceError
from cohortex.dictionary import BUILT_IN
from cohortex_adni.freesurfer import CODES
from shared import shared
from studies import found


def write(study, header, *rows, name=None):
    """Write rows of `COLUMN=value` words. Several codes, as in `ADNI2/v03/bl`, stand for phase, VISCODE and VISCODE2."""
    names = next(csv.reader(shared(f"formats/headers/adni/{header}.csv").read_text().splitlines()))
    lines = [names]
    for row in rows:
        words = row.split()
        cells = {"RID": "1"} | dict(word.split("=") for word in words if "=" in word)
        assert set(cells) <= set(names)
        for codes in (word for word in words if "=" not in word):
            phase, own, common = codes.split("/")
            cells |= dict.fromkeys(("PHASE", "Phase", "COLPROT"), phase) | {"VISCODE": own, "VISCODE2": common}
        lines.append([cells.get(name, "").replace("~", " ") for name in names])
    content = "".join(",".join(f'"{cell}"' for cell in line) + "\n" for line in lines)
    study.write(f"raw/{name or header.removeprefix('rebuilt_')}.csv", content)


def read(study, settings=""):
    return study.harmonise('path = "raw"\n' + settings, adapter="adni")


def rows(tables, table, *columns):
    return tables[table].select(columns).rows()


DXSUM, MMSE, AMY = "DXSUM_15Aug2025", "MMSE_15Aug2025", "rebuilt_UCBERKELEY_AMY_6MM_15Aug2025"
FS7, FS6 = "rebuilt_UCSFFSX7_15Aug2025", "UCSFFSX6_02_05_20"


class TestVisits:
    def test_screening_its_mri_and_baseline_are_one_visit(self, study):
        write(
            study,
            DXSUM,
            "ADNI2/v01/sc EXAMDATE=2012-01-01 DIAGNOSIS=3 DXDDUE=1",
            "ADNI2/v03/bl EXAMDATE=2012-02-01 DIAGNOSIS=2",
        )
        write(study, MMSE, "ADNI2/v01/sc VISDATE=2012-01-01 MMSCORE=27")
        write(study, FS7, "ADNI2/v02/scmri EXAMDATE=2012-01-22 IMAGEUID=5 ST29SV=3500")
        tables = read(study)
        assert rows(tables, "visits", "visit_id", "date", "diagnosis", "cause", "mmse") == [
            ("bl", date(2012, 2, 1), "mci", None, 27)
        ]
        assert rows(tables, "scans", "visit_id", "gap_days") == [("bl", -10)]
        assert found(tables) == [(2, "cause", "ad", "superseded"), (2, "diagnosis", "dementia", "superseded")]

    def test_a_returning_participant_has_no_second_baseline(self, study):
        write(
            study,
            DXSUM,
            "ADNI1/bl/bl EXAMDATE=2006-01-01 DIAGNOSIS=1",
            "ADNI2/v06/m72 EXAMDATE=2012-01-01 DIAGNOSIS=1",
            "ADNI3/init/bl EXAMDATE=2017-01-01 DIAGNOSIS=2",
            "ADNI4/4_init/m216 EXAMDATE=2024-01-01 DIAGNOSIS=3",
        )
        write(study, MMSE, "ADNI4/4_init/ MMSCORE=20")
        assert rows(read(study), "visits", "visit_id", "mmse") == [
            ("bl", None),
            ("m72", None),
            ("init", None),
            ("m216", 20),
        ]

    def test_two_visits_with_one_month_code_stay_apart(self, study):
        write(
            study,
            DXSUM,
            "ADNI2/v06/m48 EXAMDATE=2011-05-01 DIAGNOSIS=3",
            "ADNIGO/m48/m48 EXAMDATE=2011-01-01 DIAGNOSIS=2",
        )
        write(study, "CDR", "ADNI2/v06/m48 CDGLOBAL=1", "ADNIGO/m48/m48 CDGLOBAL=0.5")
        write(study, AMY, "//m48 SCANDATE=2011-04-20 TRACER=FBP AMYLOID_STATUS=1")
        tables = read(study)
        assert rows(tables, "visits", "visit_id", "diagnosis", "cdr_global", "amyloid_positive") == [
            ("m48", "mci", 0.5, None),
            ("m48-2", "dementia", 1, True),
        ]
        assert found(tables) == []

    def test_visits_without_a_month_load(self, study):
        write(
            study,
            DXSUM,
            "ADNI1/uns1/uns1 EXAMDATE=2007-01-01 DIAGNOSIS=1",
            "ADNI1/nv/nv EXAMDATE=2007-03-01 DIAGNOSIS=2",
            "ADNI3/y1/y1 EXAMDATE=2018-01-01 DIAGNOSIS=3",
            "ADNI1/f/f RID=2 EXAMDATE=2006-01-01 DIAGNOSIS=1",
        )
        write(study, "rebuilt_UCSFFSX51_11_08_19", "nv/nv/nv EXAMDATE=2007-03-05 IMAGEUID=5 ST29SV=3500")
        tables = read(study)
        assert rows(tables, "visits", "visit_id", "diagnosis") == [
            ("uns1", "unimpaired"),
            ("2007-03-01", "mci"),
            ("y1", "dementia"),
            ("f", "unimpaired"),
        ]
        assert rows(tables, "scans", "visit_id", "gap_days") == [("2007-03-01", 4)]
        assert found(tables) == []

    def test_undated_forms_take_the_registry_date_and_never_the_date_of_entry(self, study):
        write(study, "REGISTRY", "ADNI2/v11/m12 EXAMDATE=2013-02-01", "ADNI2/v21/m24 RGCONDCT=0")
        write(study, "MOCA", "ADNI2/v11/m12 USERDATE=2013-06-06 MOCA=25")
        assert rows(read(study), "visits", "visit_id", "date", "moca") == [("m12", date(2013, 2, 1), 25)]

    def test_a_scan_far_from_the_visit_of_its_code_goes_by_its_date(self, study):
        write(study, DXSUM, "ADNI3/bl/bl EXAMDATE=2018-01-01", "ADNI3/y1/m12 EXAMDATE=2019-01-01")
        write(study, AMY, "/bl/bl SCANDATE=2018-12-01 TRACER=FBB AMYLOID_STATUS=1")
        assert rows(read(study), "pet", "visit_id", "gap_days") == [("m12", -31)]


class TestPeople:
    def test_sex_and_birth_from_several_rows_and_every_spelling(self, study):
        write(
            study,
            "PTDEMOG_15Aug2025",
            "ADNI1/sc/sc PTGENDER=1 PTDOB=03/1940 PTDOBYY=1940-01-01 PTEDUCAT=16",
            "ADNI2/v06/sc PTGENDER=-4 PTDOBYY=1940-01-01 PTEDUCAT=-1",
            "ADNI4/4_sc/sc RID=2 PTGENDER=2.0 PTDOBYY=1950-01-01 PTEDUCAT=12",
            "ADNI4/4_init/ RID=2 PTEDUCAT=14",
        )
        write(study, DXSUM, "ADNI1/bl/bl EXAMDATE=2010-03-15")
        tables = read(study)
        assert rows(tables, "participants", "sex", "birth_date", "education_years") == [
            ("male", date(1940, 3, 15), 16),
            ("female", date(1950, 7, 1), None),
        ]
        assert rows(tables, "visits", pl.col("age").round(2)) == [(70,)]
        assert found(tables) == [(4, "education_years", "12.0", "conflict"), (5, "education_years", "14.0", "conflict")]

    @pytest.mark.parametrize(
        ("header", "cells"), [("PTDEMOG", "PTDOBMM=3 PTDOBYY=1925"), ("PTDEMOG_15Aug2025", "PTDOB=Mar-25 PTDOBYY=1925")]
    )
    def test_birth_in_the_old_columns_or_after_a_spreadsheet(self, study, header, cells):
        write(study, header, cells)
        assert rows(read(study), "participants", "birth_date") == [(date(1925, 3, 15),)]

    @pytest.mark.parametrize(
        ("header", "cells"),
        [
            ("APOERES", ["APGEN1=4 APGEN2=3", "APGEN1=2 APGEN2=3", "APGEN1=-4 APGEN2=-4"]),
            ("APOERES_15Aug2025", ["GENOTYPE=3/4", "GENOTYPE=2/3", "GENOTYPE="]),
        ],
    )
    def test_old_and_new_apoe(self, study, header, cells):
        write(study, header, *(f"RID={rid} {cell}" for rid, cell in enumerate(cells)))
        tables = read(study)
        assert rows(tables, "participants", "apoe_genotype", "apoe4_count") == [("3/4", 1), ("2/3", 0), (None, None)]
        assert found(tables) == []

    def test_old_diagnoses_and_transitions(self, study):
        cells = [f"DXCHANGE={code}" for code in range(1, 10)] + ["DXCURREN=3 DXCHANGE=-4", "DIAGNOSIS=2"]
        write(study, "DXSUM_PDXCONV_ADNIALL", *(f"/bl/bl RID={10 + rid} {cell}" for rid, cell in enumerate(cells)))
        visits = read(study)["visits"]
        assert "".join(stage[0] for stage in visits["diagnosis"]) == "umdmdd" + "umu" + "dm"
        assert visits["cause"].to_list() == [None] * 9 + ["ad", None]

    def test_dementia_is_not_always_alzheimers(self, study):
        cells = ["DXDDUE=1", "DXDDUE=2", "DXAD=1", "DXOTHDEM=1 DXAD=-4", "DXDDUE=-4"]
        write(study, DXSUM, *(f"/bl/bl RID={rid} DIAGNOSIS=3 {cell}" for rid, cell in enumerate(cells)))
        assert read(study)["visits"]["cause"].to_list() == ["ad", "other", "ad", "other", None]

    def test_labels_from_the_r_package(self, study):
        write(
            study,
            "ADNIMERGE2_export_DXSUM",
            "ADNI2/v03/bl PTID=011_S_0001 DIAGNOSIS=CN DXDDUE=NA",
            "ADNI2/v11/m12 DIAGNOSIS=Dementia DXDDUE=Dementia~due~to~Alzheimer's~Disease",
        )
        tables = read(study)
        assert rows(tables, "visits", "site", "diagnosis", "cause") == [
            ("011", "unimpaired", None),
            (None, "dementia", "ad"),
        ]
        assert found(tables) == []

    def test_retracted_people_are_set_aside_in_every_table(self, study):
        write(study, DXSUM, "/bl/bl RID=10001 PTID=381_S_10001 DIAGNOSIS=1", "/bl/bl RID=6001 PTID=381_S_6001")
        write(study, "APOERES", "RID=10001 APGEN1=3 APGEN2=3")
        tables = read(study)
        assert rows(tables, "participants", "participant_id") == [("6001",)]
        assert found(tables, "reason") == [("retracted",)] * 2
        assert read(study, "keep_retracted = true")["participants"].height == 2


class TestMeasures:
    def test_missing_codes_are_no_findings_and_other_faults_are(self, study):
        scores = ["-1", "-4.0", "29.0", "31", "n.d"]
        write(study, MMSE, *(f"/sc/sc RID={rid} MMSCORE={score}" for rid, score in enumerate(scores)))
        tables = read(study)
        assert rows(tables, "visits", "participant_id", "mmse") == [("2", 29)]
        assert found(tables, "file", "row", "value", "reason") == [
            ("raw/MMSE_15Aug2025.csv", 5, "31", "out of range"),
            ("raw/MMSE_15Aug2025.csv", 6, "n.d", "not a number"),
        ]

    def test_cdr_boxes_are_summed_where_the_sum_is_blank(self, study):
        boxes = "CDGLOBAL=0.5 CDMEMORY=1 CDORIENT=0.5 CDJUDGE=0.5 CDCOMMUN=0 CDHOME=0.5"
        write(study, "CDR", f"/sc/sc {boxes} CDCARE=0", f"/m06/m06 {boxes} CDCARE=-1")
        assert read(study)["visits"]["cdr_sum"].to_list() == [2.5, None]

    def test_ravlt_needs_every_trial_and_recognition_is_not_recall(self, study):
        trials = "AVTOT1=3 AVTOT2=4 AVTOT3=5 AVTOT5=8 AVTOT6=6 AVDELTOT=14"
        write(
            study,
            "rebuilt_NEUROBAT_15Aug2025",
            "ADNI3/sc/sc LDELTOTAL=9",
            f"ADNI3/bl/bl {trials} AVTOT4=7 AVDEL30MIN=2",
            f"ADNI3/y1/m12 {trials} AVTOT4=-1 AVDEL30MIN=10",
        )
        ravlt = [f"ravlt_{name}" for name in ("immediate", "short_delay", "long_delay", "percent_forgetting")]
        assert rows(read(study), "visits", "logical_memory_delayed", *ravlt) == [
            (9, 27, 6, 2, 75),
            (None, None, 6, 10, -25),
        ]

    def test_moca_is_scored_from_its_items_where_there_is_no_total(self, study):
        right = "TRAILS CUBE CLOCKCON CLOCKNO CLOCKHAN LION RHINO CAMEL DIGFOR DIGBACK REPEAT1 REPEAT2 ABSTRAN ABSMEAS"
        right += " DATE MONTH YEAR DAY PLACE CITY SERIAL1 SERIAL2 SERIAL3 DELW1 DELW2"
        items = " ".join(f"{name}=1" for name in right.split())
        items += " SERIAL4=0 SERIAL5=0 DELW3=2 DELW4=3 DELW5=0 LETTERS=2 FFLUENCY=11"
        write(study, "MOCA", f"/bl/bl {items}", f"/m12/m12 {items} MOCA=22", f"/bl/bl RID=2 {items}")
        write(study, "PTDEMOG", "PTEDUCAT=12", "RID=2 PTEDUCAT=13")
        assert rows(read(study), "visits", "moca_raw", "moca") == [(25, 26), (25, 22), (25, 25)]

    def test_ecog_takes_the_supplied_mean_and_dont_know_is_no_rating(self, study):
        ones = " ".join(
            f"{stem}{n}=1" for stem, last in (("MEMORY", 8), ("LANG", 9), ("PLAN", 5)) for n in range(1, last + 1)
        )
        write(
            study,
            "ECOGPT",
            f"ADNI2/v03/bl {ones} EcogPtTotal=1.36",
            f"ADNI2/v03/bl RID=2 {ones} DIVATT1=9 VISSPAT5=4",
            "ADNI2/v03/bl RID=3 MEMORY1=4",
        )
        write(study, "ECOGSP", "ADNI2/v03/bl RID=3 EcogSPTotal=1.31")
        write(
            study,
            "rebuilt_ECOG12PT_15Aug2025",
            "/4_bl/bl RID=4 ECOGPT7=9 " + " ".join(f"ECOGPT{n}=2" for n in range(1, 7)),
        )
        write(study, DXSUM, *(f"ADNI2/v03/bl RID={rid} DIAGNOSIS=1" for rid in range(1, 5)))
        tables = read(study)
        assert rows(tables, "visits", "ecog_self", "ecog12_self", "scd") == [
            (1.36, None, True),
            (1, None, False),
            (None, None, True),
            (None, 2, None),
        ]
        assert found(tables) == []

    def test_vital_signs_in_either_unit(self, study):
        write(
            study,
            "VITALS",
            "/sc/sc VSWEIGHT=150 VSWTUNIT=1 VSHEIGHT=65 VSHTUNIT=1",
            "/m12/m12 VSWEIGHT=70 VSWTUNIT=2 VSHEIGHT=-4 VSHTUNIT=-4",
            "/sc/sc RID=2 VSWEIGHT=70 VSWTUNIT=-4 VSHEIGHT=170 VSHTUNIT=1 VSBPSYS=130",
        )
        tables = read(study)
        assert rows(tables, "visits", pl.col("bmi").round(2)) == [(24.96,), (25.68,), (None,)]
        assert found(tables, "row", "variable", "reason") == [
            (4, "height_cm", "out of range"),
            (4, "weight", "no unit"),
        ]

    def test_a_centiloid_of_minus_four_survives_and_a_failed_scan_does_not(self, study):
        write(
            study,
            AMY,
            "/bl/bl SCANDATE=2018-01-01 TRACER=FBP qc_flag=-1 CENTILOIDS=-4 AMYLOID_STATUS=0 AMYLOID_STATUS_COMPOSITE_REF=1",
            "/y2/m24 SCANDATE=2020-01-01 TRACER=NAV qc_flag=2 CENTILOIDS=-1 AMYLOID_STATUS=0",
            "/y4/m48 SCANDATE=2022-01-01 TRACER=FBB qc_flag=0 CENTILOIDS=90 AMYLOID_STATUS=1",
        )
        tables = read(study)
        assert rows(tables, "pet", "tracer", "centiloid", "positive") == [
            ("florbetapir", -4, False),
            ("nav4694", -1, False),
        ]
        assert found(tables, "row", "reason") == [(4, "failed quality control")]

    def test_the_old_florbetaben_table(self, study):
        suvr = "SUMMARYSUVR_WHOLECEREBNORM"
        write(study, "UCBERKELEYFBB_05_12_20", f"/bl/bl EXAMDATE=2018-01-01 {suvr}=1.09 {suvr}_1.08CUTOFF=1")
        assert rows(read(study), "pet", "tracer", "suvr", "positive", "rule") == [
            ("florbetaben", 1.09, True, "ADNI's flag: SUVR cut-off 1.08, whole cerebellum")
        ]


class TestFreeSurfer:
    def test_the_codes_are_those_of_the_dictionary(self):
        expected = {}
        for code, measure, structure, side in pl.read_csv(shared("formats/adni_freesurfer_codes.csv")).rows():
            region = structure.lower().removesuffix("-area").removesuffix("-proper").replace("brain-", "brain")
            name = "_".join(filter(None, [measure.split("_")[-1], region.replace("-", "_"), side]))
            expected["etiv" if measure == "icv" else name] = code
        assert expected == CODES

    def test_every_table_keeps_its_scan_with_its_version(self, study):
        values = {code: {"TA": 2.5, "CV": 3000, "SV": 2400}[code[-2:]] for code in CODES.values()}
        values |= dict.fromkeys(["ST1SV", "ST17SV", "ST76SV"], 20000) | {"ST10CV": 1500000}
        scan = "/bl/bl IMAGEUID=5 OVERALLQC=Pass " + " ".join(f"{code}={value}" for code, value in values.items())
        write(study, FS7, f"{scan} EXAMDATE=2010-03-04 FSVER=7.4.1 FIELD_STRENGTH=1.5T")
        write(study, FS6, f"{scan} EXAMDATE=03/04/2010")
        for header in ("rebuilt_UCSFFSX51_11_08_19", "UCSFFSX51_ADNI1_3T_02_01_16"):
            write(study, header, f"{scan} EXAMDATE=2010-03-04")
        write(study, "rebuilt_UCSFFSX_11_02_15", f"{scan} EXAMDATE=2010-03-04 FLDSTRENG=1.5")
        tables = read(study)
        assert rows(tables, "scans", "scan_id", "pipeline_version", "field_strength_t", "selected") == [
            ("UCSFFSX51_5", "5.1", None, False),
            ("UCSFFSX51_ADNI1_3T_5", "5.1", 3, False),
            ("UCSFFSX6_5", "6.0", 3, False),
            ("UCSFFSX7_5", "7.4.1", 1.5, True),
            ("UCSFFSX_5", "4.3", 1.5, False),
        ]
        assert set(rows(tables, "scans", "date", "pipeline", "atlas")) == {(date(2010, 3, 4), "freesurfer", "desikan")}
        assert tables["scans"].select(BRAIN_FEATURES).drop_nulls().height == 5
        assert rows(read(study, 'freesurfer_tables = "UCSFFSX6"'), "scans", "scan_id") == [("UCSFFSX6_5",)]

    def test_quality_ratings_reruns_and_an_impossible_head(self, study):
        write(
            study,
            FS7,
            "/bl/bl IMAGEUID=1 OVERALLQC=Fail ST29SV=3100",
            "/bl/bl IMAGEUID=2 RUNDATE=2022-01-01 ST29SV=3200",
            "/bl/bl IMAGEUID=2 RUNDATE=2023-01-01 ST29SV=3300 ST10CV=5160000",
            "/m12/m12 IMAGEUID=3 OVERALLQC=Hippocampus~Only ST29SV=3400 ST24TA=3.1",
        )
        tables = read(study)
        assert rows(tables, "scans", "qc", "selected", "volume_hippocampus_lh", "thickness_entorhinal_lh") == [
            ("fail", False, 3100, None),
            (None, True, 3300, None),
            ("partial", True, 3400, None),
        ]
        assert found(tables, "row", "variable", "reason") == [
            (3, None, "superseded"),
            (4, "etiv", "out of range"),
            (5, "thickness_entorhinal_lh", "failed quality control"),
        ]


class TestAdnimerge:
    def test_alone_and_after_a_spreadsheet(self, study):
        person = "PTGENDER=Female APOE4=2 AGE=70.5 DX_bl=LMCI"
        write(
            study,
            "ADNIMERGE",
            f"ADNI1/bl/ {person} EXAMDATE=3/4/2008 Years_bl=0 mPACCtrailsB=-4 RAVLT_perc_forgetting=-1 PIB=1.3",
            f"ADNI1/m12/ {person} EXAMDATE=3/5/2009 Years_bl=1 ABETA=>1700",
            f"ADNI2/m48/ {person} EXAMDATE=3/6/2012 Years_bl=4 DX=MCI~to~Dementia AV45=1.11 PIB=1.5",
        )
        tables = read(study)
        assert rows(tables, "participants", "sex", "apoe4_count") == [("female", 2)]
        assert rows(tables, "visits", "date", "age", "diagnosis", "mpacc_trails_b", "ravlt_percent_forgetting") == [
            (date(2008, 3, 4), 70.5, "mci", -4, -1),
            (date(2009, 3, 5), 71.5, None, None, None),
            (date(2012, 3, 6), 74.5, "dementia", None, None),
        ]
        assert rows(tables, "pet", "visit_id", "tracer", "positive") == [
            ("bl", "pib", False),
            ("m48", "florbetapir", True),
            ("m48", "pib", True),
        ]
        assert found(tables) == []

    def test_raw_tables_come_first(self, study):
        write(study, "ADNIMERGE", "ADNI2/bl/ EXAMDATE=2012-03-15 AGE=71.8 Years_bl=0 MMSE=28 MOCA=24 AV45=1.2")
        write(study, "PTDEMOG", "PTDOBMM=3 PTDOBYY=1940")
        write(study, MMSE, "ADNI2/v01/sc MMSCORE=27", "ADNI2/v01/sc RID=2 MMSCORE=30")
        write(study, AMY, "/v03/bl SCANDATE=2012-04-01 TRACER=FBP AMYLOID_STATUS=0")
        tables = read(study)
        assert rows(tables, "visits", pl.col("age").round(2), "mmse", "moca", "amyloid_positive") == [
            (72, 27, 24, False),
            (None, 30, None, None),
        ]
        assert found(tables) == [(2, "mmse", "28.0", "superseded"), (2, None, None, "superseded")]


class TestFiles:
    def test_the_newer_download_is_read_and_look_alikes_are_not(self, study):
        write(study, MMSE, "/sc/sc MMSCORE=29", name="All_Subjects_MMSE_5Jan2026")
        write(study, MMSE, "/sc/sc MMSCORE=11")
        write(study, "VITALS", "/sc/sc VSBPSYS=150", name="AV45VITALS")
        write(study, FS6, "/sc/sc ST29SV=3000", name="UCSFFSL51_03_01_22")
        for name in ("aibl_cdr_01-Jun-2018", "cdr"):
            study.write(f"raw/{name}.csv", "RID,SITEID,VISCODE,CDGLOBAL\n1,1,bl,2\n")
        tables = read(study)
        assert tables["visits"]["mmse"].to_list() == [29]
        assert {"systolic_mmhg", "cdr_global"}.isdisjoint(tables["visits"].columns)
        assert tables["scans"].is_empty()
        assert "the older raw/MMSE_15Aug2025.csv was not" in tables["notes"][0]

    def test_a_user_remaps_and_adds_columns(self, study):
        write(study, AMY, "/bl/bl SCANDATE=2018-01-01 TRACER=FBP CENTILOIDS=22 AMYLOID_STATUS=1")
        study.write("raw/OURS.csv", "RID,VISCODE,WAIST\n1,sc,91\n")
        tables = read(study, 'columns = { amyloid_positive = { expr = "CENTILOIDS >= 25" }, waist_cm = "WAIST" }')
        assert rows(tables, "visits", "visit_id", "amyloid_positive", "waist_cm") == [("bl", False, 91)]
        assert rows(tables, "pet", "rule") == [("as mapped in the study file",)]

    def test_a_mistyped_column_is_answered_with_the_nearest(self, study):
        write(study, MMSE, "/sc/sc MMSCORE=29")
        with pytest.raises(SourceError, match="nearest: MMSCORE"):
            read(study, 'columns = { mmse = "MMSCOR" }')


class TestCodes:
    @pytest.mark.parametrize(
        ("answers", "cause"),
        [
            ("DIAGNOSIS=3 DXDDUE=2 DXODES=9", "other_degenerative"),
            ("DIAGNOSIS=3 DXDDUE=2 DXODES=NPH", "other"),
            ("DIAGNOSIS=3 DXDDUE=1 DXODES=1", "ad"),
            ("DIAGNOSIS=Dementia DXOTHDEM=Yes DXODES=Frontal", "other_degenerative"),
            ("DIAGNOSIS=2 DXMDUE=2 DXMOTHET=7|2", "other_degenerative"),
            ("DIAGNOSIS=2 DXMDUE=2 DXMOTHET=8:14", "other_degenerative"),
            ("DIAGNOSIS=2 DXMDUE=2 DXMOTHET=Major~Depression|Other~(specify)", "other"),
            ("DIAGNOSIS=MCI DXMDUE=MCI~due~to~other~etiology DXMOTHET=Parkinson's~Disease", "other_degenerative"),
        ],
    )
    def test_another_cause_is_grouped_by_the_disease_that_is_named(self, study, answers, cause):
        write(study, DXSUM, f"ADNI2/v03/bl {answers}")
        tables = read(study)
        assert rows(tables, "visits", "cause") == [(cause,)]
        assert found(tables) == []

    def test_ecog_answers_may_be_the_labels_of_the_r_package(self, study):
        labels = ["1-~Better~or~no~change", "4-~Consistently~much~worse", "9-~I~don't~know"] * 4
        answers = " ".join(f"ECOGSP{item}={label}" for item, label in enumerate(labels, 1))
        write(study, "rebuilt_ECOG12SP_15Aug2025", f"ADNI4/4_bl/bl {answers}")
        tables = read(study)
        assert rows(tables, "visits", "ecog12_informant") == [(2.5,)]
        assert found(tables) == []

    def test_a_timed_test_keeps_only_times_up_to_its_limit(self, study):
        times = ("TRAASCOR=150 TRABSCOR=300", "TRAASCOR=995 TRABSCOR=998", "TRAASCOR=98 TRABSCOR=888")
        write(
            study,
            "rebuilt_NEUROBAT_15Aug2025",
            *(f"ADNI3/bl/bl RID={n} AVTOT6=5 {each}" for n, each in enumerate(times)),
        )
        write(study, "ADNIMERGE", "ADNI2/bl/ RID=3 DX_bl=CN TRABSCOR=996")
        tables = read(study)
        assert rows(tables, "visits", "trails_a_s", "trails_b_s") == [
            (150, 300),
            (None, None),
            (98, None),
            (None, None),
        ]
        assert found(tables) == [(4, "trails_b_s", "888", "out of range")]

    def test_a_visit_that_was_not_made_is_no_visit(self, study):
        write(
            study,
            "rebuilt_REGISTRY_15Aug2025",
            "ADNI1/bl/bl EXAMDATE=2006-01-20 RGCONDCT=1",
            "ADNI1/m12/m12 EXAMDATE=2007-01-20 RGCONDCT=0",
            "ADNI2/v06/m72 EXAMDATE=2012-01-20 VISTYPE=3",
            "ADNI2/v11/m84 EXAMDATE=2013-01-20 VISTYPE=Not~done",
            "ADNI3/init/m132 EXAMDATE=2017-01-20 VISTYPE=3",
            "ADNI3/y1/m144 EXAMDATE=2018-01-20 VISTYPE=4",
        )
        tables = read(study)
        assert rows(tables, "visits", "visit_id") == [("bl",), ("m132",)]
        assert found(tables, "row", "reason") == [(row, "visit not made") for row in (3, 4, 5, 7)]

    @pytest.mark.parametrize(
        ("rating", "regions"),
        [
            ("TEMPQC", "temporalpole fusiform superiortemporal middletemporal inferiortemporal"),
            ("FRONTQC", "frontalpole precentral superiorfrontal caudalmiddlefrontal rostralmiddlefrontal medialorbitofrontal"),
            ("PARQC", "postcentral paracentral supramarginal superiorparietal inferiorparietal"),
            ("OCCQC", "lingual lateraloccipital pericalcarine cuneus"),
            ("INSULAQC", "insula"),
            ("BGQC", "putamen caudate pallidum"),
            ("HIPPOQC", "fusiform entorhinal parahippocampal amygdala"),
            ("VENTQC", ""),
        ],
    )  # fmt: skip
    def test_a_failed_rating_removes_its_own_regions_on_both_sides(self, study, rating, regions):
        measures = " ".join(f"{CODES[name]}={BUILT_IN[name].plausible[1]}" for name in BRAIN_FEATURES)
        write(study, FS7, f"ADNI3/sc/sc IMAGEUID=5 OVERALLQC=Partial {rating}=Fail {measures}")
        scan = read(study)["scans"].row(0, named=True)
        removed = {name for name in BRAIN_FEATURES if scan[name] is None}
        assert removed == {name for name in BRAIN_FEATURES for region in regions.split() if f"_{region}_" in name}
