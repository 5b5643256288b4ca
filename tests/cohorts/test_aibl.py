"""AIBL's LONI release and CSIRO export."""

from datetime import date

import polars as pl
import pytest

from cohortex import SourceError
from cohortex_aibl.adapter import AiblAdapter
from cohortex_aibl.simulator import POPULATION
from shared import shared
from studies import found

PET = "Image.PET.Amyloid"
EXPORT = {
    "AIBL ID": "7",
    "Collection": "1",
    "Progress Summary.Date of NP assessment": "03/04/2010",
    "Demographic.YearMonthOfBirth": "194004",
    "Demographic.Sex": "Female",
    "Neuropsych.Simple Classification": "HC",
}


def read(study, settings=""):
    return study.harmonise('path = "raw"\n' + settings, adapter="aibl")


def loni(study, name, columns, *rows):
    study.write(f"raw/aibl_{name}_01-Jun-2018.csv", "\n".join([f"RID,SITEID,VISCODE,{columns}", *rows]) + "\n")


def export(study, *rows, name="aibl-ids-6.0.0-201712010300.txt"):
    study.write(f"raw/{name}", pl.DataFrame([EXPORT | row for row in rows]).write_csv(separator="\t"))


def test_a_flutemeta_row_with_37_fields_loads(study):
    header = shared("formats/headers/aibl/aibl_flutemeta_01-Jun-2018.csv").read_text().strip()
    settings = ["-4"] * 29
    rows = [
        ["1", "1", "bl", "1", "03/04/2013", *settings, "measured", " AC CT Brain H19s", "1"],
        ["2", "1", "m18", "1", "05/06/2013", *settings, "measured", "0"],
    ]
    assert [len(row) for row in rows] == [37, 36]
    study.write("raw/aibl_flutemeta_01-Jun-2018.csv", "\n".join([header, *map(",".join, rows)]) + "\n")
    tables = read(study, 'columns = { reports_dementia = "PBTRSNFR" }')
    assert tables["pet"].select("participant_id", "visit_id", "date", "tracer").rows() == [
        ("1", "bl", date(2013, 3, 4), "flutemetamol"),
        ("2", "m18", date(2013, 5, 6), "flutemetamol"),
    ]
    assert {"suvr", "positive"}.isdisjoint(tables["pet"].columns)
    assert tables["visits"]["reports_dementia"].to_list() == [True, False]
    assert found(tables) == []


def test_the_form_of_a_missed_scan_is_no_scan(study):
    loni(study, "pibmeta", "PBCONDCT,EXAMDATE", "1,1,bl,1,-4", "1,1,m18,0,-4")
    loni(study, "navmeta", "EXAMDATE", "2,1,bl,01/02/2014", "2,1,m18,-4")
    tables = read(study)
    assert tables["pet"].select("participant_id", "visit_id", "tracer").rows() == [
        ("1", "bl", "pib"),
        ("2", "bl", "nav4694"),
    ]
    assert found(tables, "row", "reason") == [(3, "scan not made")] * 2


def test_a_year_of_birth_is_put_at_its_middle_and_belongs_to_every_visit(study):
    loni(study, "ptdemog", "PTGENDER,PTDOB", "1,1,bl,1,/1940", "2,1,bl,2,-4")
    loni(study, "mmse", "EXAMDATE,MMSCORE", "1,1,m18,07/01/2010,29")
    tables = read(study)
    assert tables["participants"].select("sex", "birth_date").rows() == [("male", date(1940, 7, 1)), ("female", None)]
    assert tables["visits"].select("visit_id", pl.col("age").round(2)).rows() == [("m18", 70.0)]
    assert found(tables) == []


def test_a_diagnosis_borrows_its_date_from_a_test_or_else_a_scan(study):
    loni(study, "pdxconv", "DXCURREN", "1,1,bl,1", "1,1,m18,2", "1,1,m36,3", "2,1,bl,7", "3,1,bl,-4")
    loni(study, "cdr", "EXAMDATE,CDGLOBAL", "1,1,bl,03/04/2008,0", "1,1,m18,-4,0.5")
    loni(study, "mri3meta", "EXAMDATE,MMCONDCT", "1,1,bl,02/01/2008,1", "1,1,m18,09/10/2009,1", "4,2,bl,01/02/2008,1")
    tables = read(study)
    assert tables["visits"].select("participant_id", "visit_id", "date", "diagnosis", "cause", "cdr_global").rows() == [
        ("1", "bl", date(2008, 3, 4), "unimpaired", None, 0),
        ("1", "m18", date(2009, 9, 10), "mci", None, 0.5),
        ("1", "m36", None, "dementia", "ad", None),
        ("2", "bl", None, None, None, None),
        ("3", "bl", None, None, None, None),
        ("4", "bl", date(2008, 1, 2), None, None, None),
    ]
    assert found(tables, "file", "row", "value", "reason") == [
        ("raw/aibl_pdxconv_01-Jun-2018.csv", 5, "7", "unknown code")
    ]


def test_e4_counts_in_either_column_and_minus_four_is_unknown(study):
    loni(study, "apoeres", "APGEN1,APGEN2", "1,1,bl,4,3", "2,1,bl,4,2", "3,1,bl,3,2", "4,1,bl,-4,-4", "5,1,bl,4,4")
    tables = read(study)
    assert tables["participants"]["apoe4_count"].to_list() == [1, 1, 0, None, 2]
    assert found(tables) == []


def test_story_recall_is_no_word_list_and_the_notes_say_what_cannot_be_scored(study):
    loni(study, "neurobat", "EXAMDATE,LIMMTOTAL,LDELTOTAL", "1,1,bl,03/04/2008,12,10")
    loni(study, "labdata", "RCT20", "1,1,bl,193.35")
    tables = read(study)
    visits = tables["visits"]
    assert visits.select("logical_memory_immediate", "logical_memory_delayed").rows() == [(12, 10)]
    assert visits["cholesterol_mmol_l"].item() == pytest.approx(5)
    assert not [name for name in visits.columns if "vlt" in name]
    assert [note.rpartition("cannot feed ")[2] for note in tables["notes"]] == [
        "the amyloid trees.",
        "the AD score.",
        "CAIDE.",
    ]


def test_a_users_table_adds_to_the_loni_release(study):
    loni(study, "pdxconv", "DXCURREN", "1,1,bl,2")
    study.write("raw/ours.csv", "RID,VISCODE,T,Amyloid\n1,bl,38,yes\n")
    tables = read(study, 'columns = { cvlt_immediate_t = "T", amyloid_positive = "Amyloid" }')
    assert tables["visits"].select("diagnosis", "cvlt_immediate_t", "amyloid_positive").rows() == [("mci", 38, True)]
    assert not any("amyloid trees" in note for note in tables["notes"])


def test_the_newer_release_of_a_table_is_read_and_adni_is_not(study):
    loni(study, "mmse", "EXAMDATE,MMSCORE", "1,1,bl,03/04/2008,29")
    study.write("raw/aibl_mmse_28-Apr-2015.csv", "RID,SITEID,VISCODE,EXAMDATE,MMSCORE\n1,1,bl,03/04/2008,11\n")
    study.write("raw/MMSE_15Aug2025.csv", "PHASE,RID,VISCODE,MMSCORE\nADNI1,1,bl,12\n")
    tables = read(study)
    assert tables["visits"]["mmse"].to_list() == [29]
    assert "the older raw/aibl_mmse_28-Apr-2015.csv was not" in tables["notes"][0]


@pytest.mark.parametrize("spell", [str, lambda name: "".join(c if c.isalnum() else "." for c in name)])
def test_the_export_reads_day_first_under_its_own_names_or_those_of_r(study, spell):
    row = EXPORT | {
        "Demographic.ApoE genotype": "E4/E2",
        "Demographic.Years of Education": "13-15",
        "Demographic.Years of Education Exact": "14",
        "Neuropsych.Confirmed Classification": "Non-Memory Complainer (Healthy control)",
        "Neuropsych.MMSE": "NI",
        "Neuropsych.List A 1-5 RAW": "48",
        "Neuropsych.List A 1-5 T score": "57",
        "Neuropsych.List A T6 Retention (Z score)": "-1",
        "Neuropsych.List A Delayed Recall (Z score)": "-4",
        "IQCode.TotalScore": "3.38",
    }
    study.write("raw/export.txt", pl.DataFrame([row]).rename(spell).write_csv(separator="\t"))
    tables = read(study)
    person = tables["participants"].select("sex", "birth_date", "apoe_genotype", "education_years")
    assert person.rows() == [("female", date(1940, 4, 15), "2/4", 14)]
    visit = tables["visits"]
    assert visit.select("visit_id", "date", "mmse", "scd", "memory_complaint").rows() == [
        ("bl", date(2010, 4, 3), None, True, False)
    ]
    assert visit.select("cvlt_immediate", "cvlt_immediate_t", "cvlt_short_delay_z", "cvlt_long_delay_z").rows() == [
        (48, 57, -1, -4)
    ]
    assert found(tables) == []


def test_classifications_and_a_summed_iqcode(study):
    stages = ["MCI", "MCIX", "AD", "FTD"]
    export(
        study,
        *(
            {"AIBL ID": str(person), "Neuropsych.Simple Classification": stage, "IQCode.TotalScore": iqcode}
            for person, (stage, iqcode) in enumerate(zip(stages, ["54", "", "", ""], strict=True))
        ),
    )
    tables = read(study)
    assert tables["visits"]["diagnosis"].to_list() == ["mci", "mci", "dementia", None]
    assert found(tables) == [(2, "iqcode", "54", "out of range"), (5, "diagnosis", "FTD", "unknown code")]


def test_each_tracer_of_a_collection_is_a_scan_and_the_nearest_gives_the_status(study):
    def scan(tracer, *cells):
        return {
            f"{PET}.{tracer}.{name}": cell for name, cell in zip(("Status", "SUVR", "ScanDate"), cells, strict=True)
        }

    later = {"Collection": "3", "Progress Summary.Date of NP assessment": "01/05/2013"}
    export(
        study,
        scan("PIB_NAV", "Negative", "1.3", "01/08/2010") | scan("Florbetapir", "Positive", "1.2", "05/04/2010"),
        later | scan("Flutemetamol", "Positive", "0.8", "02/05/2013"),
    )
    tables = read(study)
    assert tables["pet"].select("visit_id", "tracer", "gap_days", "suvr", "positive", "rule").rows() == [
        ("bl", "florbetapir", 2, 1.2, True, "AIBL's status"),
        ("bl", "pib_or_nav4694", 120, 1.3, False, "AIBL's status"),
        ("m36", "flutemetamol", 1, 0.8, True, "AIBL's status"),
    ]
    assert tables["visits"]["amyloid_positive"].to_list() == [True, True]
    assert found(tables) == []


def test_the_graded_status_of_later_exports(study):
    grades = ["Negative", "Moderate", "VeryHigh", "Uncertain"]
    export(study, *({"AIBL ID": str(person), f"{PET}.Status": grade} for person, grade in enumerate(grades)))
    tables = read(study)
    assert tables["visits"]["amyloid_positive"].to_list() == [False, True, True, None]
    assert found(tables, "row", "value") == [(5, "Uncertain")]


def test_a_users_centiloid_and_cut_off_join_the_scan(study):
    export(study, {f"{PET}.Florbetapir.Status": "Negative", "CL": "22"})
    tables = read(study, 'columns = { centiloid = "CL", amyloid_positive = { expr = "CL >= 20" } }')
    assert tables["pet"].select("tracer", "centiloid", "positive", "rule").rows() == [
        ("florbetapir", 22, True, "as mapped in the study file")
    ]


def test_the_two_releases_are_not_joined(study):
    export(study, {})
    loni(study, "pdxconv", "DXCURREN", "7,1,bl,3")
    tables = read(study)
    assert tables["visits"]["diagnosis"].to_list() == ["unimpaired"]
    assert "LONI tables were not" in tables["notes"][0]
    assert read(study, 'source = "loni"')["visits"]["diagnosis"].to_list() == ["dementia"]


def test_a_folder_of_adni_tables_is_refused(study):
    study.write("raw/MMSE.csv", "PHASE,RID,VISCODE,MMSCORE\nADNI1,1,bl,12\n")
    with pytest.raises(SourceError, match="looks like a table of ADNI"):
        read(study)


def test_both_simulated_releases_give_the_planted_people(study):
    read_as = {}
    for dialect in ("csiro", "loni"):
        (study.folder / dialect).mkdir()
        AiblAdapter.simulate(study.folder / dialect, 260, 1, dialect)
        read_as[dialect] = study.harmonise(f'path = "{dialect}"', adapter="aibl")
        assert found(read_as[dialect]) == []
    in_both = {
        "participants": ("sex", "apoe_genotype"),
        "visits": ("visit_id", "date", "diagnosis", "cause", "mmse", "cdr_global"),
        "pet": ("visit_id", "date"),
    }
    for table, names in in_both.items():
        one, other = (tables[table].select("participant_id", *names).rows() for tables in read_as.values())
        assert one == other

    truth = POPULATION.draw(260, 1).filter(visit=0).with_columns(participant_id=(pl.col("person") + 1).cast(str))
    first = read_as["csiro"]["visits"].filter(visit_id="bl").join(truth, on="participant_id", suffix="_planted")
    usable = first.filter(pl.col("scd") | (pl.col("diagnosis") == "mci")).drop_nulls("amyloid_positive")
    assert usable.height > 180
    assert usable["amyloid_positive"].equals(usable["amyloid_positive_planted"])
    assert first.select(pl.corr("cvlt_immediate_t", "severity")).item() < -0.5
    assert (first["age"] - first["age_planted"]).abs().max() < 0.06


def test_a_dementia_other_than_alzheimers_is_a_dementia(study):
    study.write("raw/aibl_pdxconv.csv", "RID,VISCODE,DXCURREN,DXOTHDEM\n1,bl,3,0\n2,bl,5,-4\n3,bl,-4,1\n4,bl,4,0\n")
    tables = study.harmonise('path = "raw"', adapter="aibl")
    stages = [("dementia", "ad"), ("dementia", "other"), ("dementia", "other"), (None, None)]
    assert tables["visits"].select("diagnosis", "cause").rows() == stages
    assert found(tables) == [(5, "diagnosis", "4", "unknown code")]
