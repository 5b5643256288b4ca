"""UK Biobank exports: dialects, codings and the joining of several files."""

import csv
import datetime as dt

import polars as pl
import pytest

from cohortex import BRAIN_FEATURES, FREESURFER_NAMES, SourceError
from cohortex.dictionary import BUILT_IN
from cohortex.harmonise.cohort import harmonise, reader_for
from cohortex_ukb.adapter import UkbAdapter
from cohortex_ukb.invented import draw
from cohortex_ukb.simulator import DIALECTS
from shared import shared
from studies import found


def read(study, export, columns="", **others):
    for name, content in {"export": export, **others}.items():
        if content:
            study.write(f"raw/{name}.csv", content)
    return study.harmonise(f'path = "raw"\n[cohorts.c.columns]\n{columns}', adapter="ukb")


def visits(tables, *names):
    return tables["visits"].select("participant_id", "visit_id", *names).rows()


def values(tables, name, table="visits"):
    return tables[table][name].to_list()


@pytest.mark.parametrize(
    "export",
    [
        '"eid","31-0.0","4080-0.0","4080-2.1"\n"11","0","","140"\n"12","1","120",""\n',
        "f.eid\tf.31.0.0\tf.4080.0.0\tf.4080.2.1\n11\t0\tNA\t140\n12\t1\t120\tNA\n",
        "n_eid,n_31_0_0,n_4080_0_0,n_4080_2_1\n11,0,.,140\n12,1,120,.\n",
        "eid,p31,p4080_i0_a0,p4080_i2_a1\n11,Female,,140\n12,Male,120,\n",
        "eid,31-0.0,4080-0.0,4080-2.1\n11,Female,,140\n12,Male,120,\n",
        "participant.eid,participant.p31,participant.p4080_i0_a0,participant.p4080_i2_a1\n11,0,,140.0\n12,1,120.0,\n",
        '"","eid","X31.0.0","X4080.0.0","X4080.2.1"\n"1",11,0,NA,140\n"2",12,1,120,NA\n',
        "eid,x31_0_0,x4080_0_0,x4080_2_1\n11,0,,140\n12,1,120,\n",
        "eid,sex_f31_0_0,systolic_blood_pressure_f4080_0_0,systolic_blood_pressure_f4080_2_1\n11,Female,NA,140\n12,Male,120,NA\n",
        'Participant ID,Sex,"Systolic blood pressure, automated reading | Instance 0 | Array 0","Systolic blood pressure, automated reading | Instance 2 | Array 1"\n11,Female,,140\n12,Male,120,\n',
    ],
)
def test_every_header_dialect_gives_the_same_people_and_only_the_instances_attended(study, export):
    tables = read(study, export)
    assert tables["participants"].rows() == [("11", "female"), ("12", "male")]
    assert visits(tables, "systolic_mmhg") == [("11", "2", 140), ("12", "0", 120)]
    assert found(tables) == []


def test_names_that_differ_only_in_punctuation_are_different_fields(study):
    tables = read(study, "eid,4-80.0,48-0.0,480-0.0,4800-0.0\n11,70,80,90,100\n")
    assert visits(tables, "waist_cm") == [("11", "0", 80)]


def test_labels_and_codes_for_no_value_are_null_and_no_finding(study):
    tables = read(
        study,
        """
        eid,p21003_i2,p1160_i2,p4282_i2,p20016_i2,p2247_i2,p2178_i2,p400_i2_a1
        11,60,Do not know,Abandoned,Not calculable due to unclean data,I am completely deaf,Prefer not to answer,Test not completed
        12,60,-1,-1,-1,99,-3,0
        13,60,7,8,0,Yes,Fair,125
        """,
    )
    names = (
        "sleep_hours",
        "numeric_memory",
        "fluid_intelligence",
        "hearing_difficulty",
        "overall_health",
        "pairs_time_s",
    )
    assert tables["visits"].select(names).rows() == [(None,) * 6, (None,) * 6, (7, 8, 0, True, "fair", 12.5)]
    assert found(tables) == []


def test_coded_answers_keep_their_direction(study):
    tables = read(
        study,
        """
        eid,p1558_i2,p2296_i2,p20018_i2,p20116_i2,p54_i2
        11,1,1,1,2,11025
        12,Never,More than one fall,"Instruction not recalled, either skipped or incorrect",Previous,Cheadle (imaging)
        13,5,2,2,0,11027
        """,
    )
    names = ("alcohol_frequency", "falls", "prospective_memory", "current_smoker", "ever_smoked", "site")
    assert tables["visits"].select(names).rows() == [
        ("daily", "none", True, True, True, "11025"),
        ("never", "several", False, False, True, "11025"),
        ("special_occasions", "one", False, False, False, "11027"),
    ]


def test_an_unfinished_trail_has_no_time_and_its_zero_errors_do_not_count(study):
    tables = read(study, "eid,p21003_i2,p6350_i2,p6351_i2\n11,60,525,0\n12,60,0,0\n13,60,Trail not completed,4\n")
    assert tables["visits"].select("trails_b_s", "trails_b_errors").rows() == [(52.5, 0), (None, None), (None, 4)]


def test_pairs_matching_is_the_first_round_which_is_array_1(study):
    tables = read(study, "eid,398-2.1,398-2.2,399-2.1,399-2.2\n11,3,6,1,5\n")
    assert visits(tables, "pairs_correct", "pairs_errors") == [("11", "2", 3, 1)]


def test_pressure_is_the_mean_of_the_automated_pair_or_else_of_the_manual(study):
    tables = read(
        study,
        """
        eid,93-0.0,93-0.1,94-0.0,94-0.1,4079-0.0,4079-0.1,4080-0.0,4080-0.1
        11,100,100,60,60,80,84,140,150
        12,120,130,70,72,,,,
        13,100,100,60,60,,88,,160
        """,
    )
    assert tables["visits"].select("systolic_mmhg", "diastolic_mmhg").rows() == [(145, 82), (125, 71), (160, 88)]


def test_age_at_the_scan_is_not_age_at_recruitment_and_nothing_is_carried_to_it(study):
    tables = read(study, "eid,p21022,p21003_i2,p20127_i0,p30690_i0,p26562_i2\n11,55,64,3,5.5,3800\n")
    assert visits(tables, "age", "neuroticism", "cholesterol_mmol_l") == [
        ("11", "0", 55, 3, 5.5),
        ("11", "2", 64, None, None),
    ]
    scan = ("visit_id", "age", "volume_hippocampus_lh", "pipeline", "atlas")
    assert tables["scans"].select(scan).rows() == [("2", 64, 3800, "freesurfer", "desikan")]


def test_age_follows_from_the_month_of_birth_where_it_was_not_exported(study):
    tables = read(study, "eid,p34,p52,p53_i2\n11,1950,March,2016-03-15\n12,1950,,2016-07-01\n")
    assert values(tables, "birth_date", "participants") == [dt.date(1950, 3, 15), dt.date(1950, 7, 1)]
    assert values(tables, "age") == pytest.approx([66, 66], abs=0.01)


def test_education_follows_from_the_leaving_age_or_else_the_highest_qualification(study):
    tables = read(
        study,
        """
        eid,p6138_i0,p6138_i2,p845_i0
        11,"O levels/GCSEs or equivalent|Other professional qualifications eg: nursing, teaching",,16
        12,"[3,2]",[1],
        13,-7,,15
        14,None of the above,,Never went to school
        15,-3,,17
        16,Prefer not to answer,,-1
        17,3|9,,
        18,,,-2
        19,5,1,16
        20,"Other professional qualifications eg: nursing, teaching",,-1
        """,
    )
    assert values(tables, "education_years", "participants") == [11, 20, 10, 0, 12, None, 10, 0, 20, 15]
    assert found(tables) == [(8, "education_years", "3|9", "unknown code")]


@pytest.mark.parametrize("header", ["p845_i0", "P845 I0", "p845.i0"])
def test_the_leaving_age_serves_without_the_qualifications(study, header):
    assert values(read(study, f"eid,{header}\n11,17\n"), "education_years", "participants") == [12]


def test_inactivity_needs_both_answers_unless_one_is_enough(study):
    tables = read(study, "eid,p21003_i0,p884_i0,p904_i0\n11,50,1,1\n12,50,1,0\n13,50,-1,3\n14,50,Do not know,1\n")
    assert values(tables, "physically_inactive") == [False, True, False, None]
    assert "physically_inactive" not in read(study, "eid,p884_i0\n11,5\n12,0\n")["visits"]


def test_self_reported_dementia_is_found_in_any_array_and_is_no_diagnosis(study):
    tables = read(
        study,
        """
        eid,p53_i2,p20002_i2_a0,p20002_i2_a1
        11,2016-01-20,1065,1263
        12,2016-01-20,dementia/alzheimers/cognitive impairment,
        13,2016-01-20,,
        14,,,
        """,
    )
    assert visits(tables, "reports_dementia") == [("11", "2", True), ("12", "2", True), ("13", "2", False)]
    assert "diagnosis" not in tables["visits"]


def test_dementia_dates_are_the_earliest_true_ones_and_a_death_is_no_visit(study):
    tables = read(
        study,
        """
        eid,p53_i0,p42018,p130838,p131036,p40000_i0,p40000_i1
        11,2008-01-20,2019-05-01,2018-02-03,2019-05-01,2021-01-01,2021-01-01
        12,2008-01-20,1900-01-01,1902-02-02,2037-07-07,,
        13,2008-01-20,Date is unknown,Code has no event date,,,
        """,
    )
    dates = tables["participants"].select("dementia_date", "alzheimers_date", "death_date").rows()
    assert dates == [(dt.date(2018, 2, 3), dt.date(2019, 5, 1), dt.date(2021, 1, 1)), (None,) * 3, (None,) * 3]
    assert values(tables, "visit_id") == ["0", "0", "0"]
    assert found(tables) == []


def test_brain_fields_agree_with_the_showcase(study):
    with shared("formats/ukb_freesurfer_fields.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["field"]]
    variable_of = {name: variable for variable, names in FREESURFER_NAMES.items() for name in names}
    expected = {}
    for number, row in enumerate(rows):
        side, structure = row["hemisphere"], row["structure"]
        spellings = (f"{side[0]}h_{structure}_{row['measure']}", f"{side.title()}-{structure}", structure)
        name = next(variable_of[spelling] for spelling in spellings if spelling in variable_of)
        expected[name] = BUILT_IN[name].plausible[0] + number / 64
    export = f"eid,{','.join(row['field'] + '-2.0' for row in rows)}\n11,{','.join(map(str, expected.values()))}\n"
    scans = read(study, export)["scans"]
    assert scans.select(list(expected)).row(0, named=True) == expected
    assert {name.split("_")[1] for name in BRAIN_FEATURES if name not in scans} == {"temporalpole"}


def test_titles_that_two_atlases_share_are_refused(study):
    with pytest.raises(SourceError, match="FIELD-NAME"):
        read(study, "Participant ID,Sex,Mean thickness of entorhinal (left hemisphere) | Instance 2\n11,Male,3.2\n")


def test_a_title_that_two_fields_share_is_read_only_when_the_user_names_it(study):
    export = "Participant ID,Sex,Fluid intelligence score | Instance 2\n11,Male,7\n"
    assert "fluid_intelligence" not in read(study, export)["visits"]
    tables = read(study, export, 'fluid_intelligence = "Fluid intelligence score"')
    assert visits(tables, "fluid_intelligence") == [("11", "2", 7)]


@pytest.mark.parametrize(
    ("header", "blood"),
    [
        ("Cholesterol | Instance 0,Cholesterol  | Instance 0", [5.5]),
        ("Cholesterol  | Instance 0,Cholesterol  | Instance 1", []),
        ("Cholesterol | Instance 0,Cholesterol | Instance 2", []),
    ],
)
def test_cholesterol_eaten_is_not_cholesterol_in_the_blood(study, header, blood):
    tables = read(study, f"Participant ID,Age at recruitment,{header}\n11,50,5.5,14\n")
    assert list(tables["visits"].get_column("cholesterol_mmol_l", default=[])) == blood


def test_a_condition_is_true_if_any_array_says_so(study):
    export = (
        "eid,53-0.0,6150-0.0,6150-0.1\n11,2008-01-20,1,3\n12,2008-01-20,-7,\n13,2008-01-20,-3,\n14,2008-01-20,4,8\n"
    )
    codes = "{ 1 = false, 3 = true, 4 = false, -7 = false }"
    tables = read(study, export, f'stroke = {{ column = "6150", codes = {codes} }}')
    assert values(tables, "stroke") == [True, False, None, False]
    assert found(tables) == [(5, "stroke", "8", "unknown code")]


def test_a_column_that_is_empty_for_thousands_of_rows_keeps_its_decimals(study):
    empty = "".join(f"{eid},1,\n" for eid in range(100, 5100))
    assert values(read(study, f"eid,p31,p26760_i2\n{empty}11,0,3.25\n"), "thickness_entorhinal_lh", "scans") == [3.25]


def test_what_is_set_aside_is_reported_once_with_its_file_and_row(study):
    tables = read(
        study,
        """
        eid,p31,p4080_i0_a0,p4080_i0_a1,p48_i2
        11,1,1400,130,tall
        12,2,120,,
        13,1,120,,90,5
        ,0,120,,90
        """,
    )
    assert found(tables, "participant_id", "file", "row", "variable", "value", "reason") == [
        ("11", "raw/export.csv", 2, "systolic_mmhg", "1400", "out of range"),
        ("11", "raw/export.csv", 2, "waist_cm", "tall", "not a number"),
        ("12", "raw/export.csv", 3, "sex", "2", "unknown code"),
        ("13", "raw/export.csv", 4, None, None, "more fields than the header"),
        (None, "raw/export.csv", 5, None, None, "no participant id"),
    ]
    assert visits(tables, "systolic_mmhg") == [("11", "0", 130), ("12", "0", 120)]


def test_exports_are_joined_on_eid_and_a_rule_draws_on_all_of_them(study):
    tables = read(
        study,
        "eid,p31,p53_i0,p884_i0,p4080_i0_a0\n11,0,2008-01-20,1,150\n12,1,2008-01-21,1,\n",
        more="eid,904-0.0,93-0.0,20002-0.0\n11,1,110,1263\n13,4,,\n12,,,\n",
    )
    assert visits(tables, "physically_inactive", "systolic_mmhg", "reports_dementia") == [
        ("11", "0", False, 150, True),
        ("12", "0", None, None, False),
        ("13", "0", False, None, False),
    ]
    assert found(tables) == []


@pytest.mark.parametrize(("older", "newer"), [("ukb9001", "ukb45678"), ("z_2023-12-30", "a_20240102")])
def test_the_newer_export_wins_and_disagreements_are_findings(study, older, newer):
    tables = read(study, None, **{older: "eid,48-0.0\n11,80\n12,90\n", newer: "eid,p48_i0\n11,82\n"})
    assert values(tables, "waist_cm") == [82, 90]
    assert found(tables, "file", "row", "value", "reason") == [(f"raw/{older}.csv", 2, "80.0", "superseded")]
    assert f"raw/{newer}.csv, raw/{older}.csv" in tables["notes"][0]


def test_undated_exports_that_disagree_give_no_value(study):
    tables = read(study, "eid,p48_i0\n11,80\n", other="eid,p48_i0\n11,82\n")
    assert values(tables, "waist_cm") == [None]
    assert found(tables, "reason") == [("conflict",), ("conflict",)]


def test_exports_of_two_projects_are_pointed_out(study):
    assert "bridging file" in read(study, "eid,p48_i0\n11,80\n", other="eid,p49_i0\n21,90\n")["notes"][0]


@pytest.mark.parametrize("header", ["p{}_i{}", "{}-{}.0", "f.{}.{}.0"])
def test_a_user_names_a_field_for_all_instances_in_any_dialect(study, header):
    names = [header.format(field, instance) for field in (30750, 48, 49, 21001, 23104) for instance in (0, 1)]
    tables = read(
        study,
        f"eid,{','.join(names)}\n11,35,41,80,90,100,100,25,26,27,28\n12,36,,,,,,,,,\n",
        """
        hba1c = "30750"
        last_hba1c = "p30750"
        first_hba1c = "30750-0.0"
        waist_to_hip = { expr = "p48 / p49" }
        bmi = "p23104"
        hip_cm = []
        site = { value = "UK" }
        [variables.hba1c]
        meaning = "HbA1c"
        [variables.waist_to_hip]
        meaning = "Waist to hip"
        [variables.first_hba1c]
        meaning = "HbA1c at recruitment"
        [variables.last_hba1c]
        meaning = "Latest HbA1c"
        table = "participants"
        """,
    )
    assert visits(tables, "hba1c", "first_hba1c", "waist_to_hip", "bmi", "site") == [
        ("11", "0", 35, 35, 0.8, 27, "UK"),
        ("11", "1", 41, None, 0.9, 28, "UK"),
        ("12", "0", 36, 36, None, None, "UK"),
    ]
    assert values(tables, "last_hba1c", "participants") == [41, 36]
    assert "hip_cm" not in tables["visits"]


def test_a_field_with_arrays_needs_one_of_them_or_their_mean(study):
    export = "eid,p93_i0_a0,p93_i0_a1\n11,120,130\n"
    assert values(read(study, export, 'systolic_mmhg = "93_a1"'), "systolic_mmhg") == [130]
    assert values(read(study, export, 'systolic_mmhg = { mean = "93" }'), "systolic_mmhg") == [125]
    with pytest.raises(SourceError, match="several columns"):
        read(study, export, 'systolic_mmhg = "93"')


def test_every_mapped_field_that_is_absent_is_named_at_once(study):
    with pytest.raises(SourceError, match=r"(?s)'30691'.*cholesterol_mmol_l.*'p23105'.*bmi"):
        read(study, "eid,p30690_i0\n11,5\n", 'cholesterol_mmol_l = "30691"\nbmi = "p23105"')


def test_a_folder_without_an_export_says_what_was_not_read(study):
    with pytest.raises(SourceError, match=r"no UK Biobank export.*raw/export.csv \(it has no eid column\)"):
        read(study, "RID,PTGENDER\n1,2\n")


def simulated(folder, dialect, people=150):
    UkbAdapter.simulate(folder, people, 0, dialect)
    adapter = UkbAdapter.model_construct(path=folder)
    reader = reader_for(adapter, folder, BUILT_IN)
    return harmonise(adapter, folder, BUILT_IN, reader).tables, reader.inventory


@pytest.fixture(scope="module")
def as_exported_by_default(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("ukb"), "rap")[0]


@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != "rap"])
def test_the_same_invented_people_give_the_same_rows_in_each_dialect(tmp_path, as_exported_by_default, dialect):
    tables, _ = simulated(tmp_path, dialect)
    for name in ("participants", "visits", "scans"):
        assert tables[name].equals(as_exported_by_default[name])


def test_the_planted_truth_is_recovered(tmp_path):
    tables, inventory = simulated(tmp_path, "rap", people=1500)
    truth = draw(1500, 0)
    scans, seen = (tables[name].filter(pl.col("visit_id") == "2") for name in ("scans", "visits"))
    assert scans["volume_hippocampus_lh"].equals(truth["volume_hippocampus_lh"])
    assert tables["participants"]["sex"].equals(truth["sex"])
    assert (tables["participants"]["apoe_genotype"] == truth["apoe_genotype"]).all()
    assert truth.select(pl.corr("atrophy", scans["thickness_entorhinal_lh"])).item() < -0.3
    assert truth.select(pl.corr("severity", seen["trails_b_s"])).item() > 0.3
    assert set(found(tables, "variable", "reason")) == {("volume_accumbens_lh", "out of range")}
    assert [table.table for table in inventory.found] == ["export", "APOE file"]
    assert inventory.found[0].lacking == {"lost_to_follow_up_date": "of field 191"}
    assert list(inventory.missing) == ["FreeSurfer output", "fundus photographs"]
