"""NACC's UDS file and simulator. No complete header of the file is public, so its columns are chosen by name."""

import datetime as dt

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from cohortex_nacc.adapter import NaccAdapter
from cohortex_nacc.simulator import POPULATION
from studies import found

FILE = "raw/investigator_nacc72.csv"


def read(study, settings=""):
    return study.harmonise(f'path = "raw"\n{settings}', adapter="nacc")


def read_people(study, columns, *rows, settings=""):
    """Read a UDS file in which each row is another person's first visit."""
    lines = [f"NACC{number:06},1,2012,3,4,{row}" for number, row in enumerate(rows)]
    study.write(FILE, "\n".join([f"NACCID,NACCVNUM,VISITYR,VISITMO,VISITDAY,{columns}", *lines, ""]))
    return read(study, settings)


def test_missing_codes_belong_to_their_own_column(study):
    tables = read_people(
        study,
        "NACCAGE,NACCMMSE,TRAILA,TRAILB,WAIS,BPSYS,BPDIAS,ANIMALS,NACCMOCA,CDRSUM,CDRGLOB,EDUC",
        "98,98,98,98,88,98,88,98,88,99,99,99",
        "88,88,995,998,95,888,888,-4,99,-4,-4,-4",
        "99,0,150,300,93,99,95,0,30,0.5,0.5,16",
    )
    names = ("age", "mmse", "trails_a_s", "trails_b_s", "digit_symbol", "systolic_mmhg", "diastolic_mmhg", "animal_fluency", "moca", "cdr_sum", "cdr_global")  # fmt: skip
    assert tables["visits"].select(names).rows() == [
        (98, None, 98, 98, 88, 98, 88, None, None, None, None),
        (88, *[None] * 10),
        (99, 0, 150, 300, 93, 99, 95, 0, 30, 0.5, 0.5),
    ]
    assert tables["participants"]["education_years"].to_list() == [None, None, 16]
    assert found(tables) == []


def test_a_value_outside_its_own_range_is_a_finding(study):
    tables = read_people(study, "NACCMMSE,TRAILB", "29,80", "31,888", "two,80")
    assert found(tables, "file", "row", "variable", "value", "reason") == [
        (FILE, 3, "mmse", "31", "out of range"),
        (FILE, 3, "trails_b_s", "888", "out of range"),
        (FILE, 4, "mmse", "two", "not a number"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "NACCID,NACCADC,PACKET,FORMVER,VISITMO,VISITDAY,VISITYR,NACCVNUM,SEX,HANDED,BIRTHYR,BIRTHMO,NACCAGE\n"
        "NACC000001,289,I,2,3,4,2012,1,1,1,1940,6,71\nNACC000001,289,F,3.2,11,30,2020,2,1,1,1940,6,80\nNACC000002,289,I,1,1,2,2006,1,2,2,1930,12,75\n",
        "NACCADC,NACCID,PACKET,FORMVER,VISITDATE,NACCVNUM,NACCSEX,HANDED,BIRTHYR,BIRTHMO,NACCAGE\n"
        "289,NACC000001,I,2,2012-03-04,1,1,1,1940,6,71\n289,NACC000001,I4,4,2020-11-30,2,1,1,1940,6,80\n289,NACC000002,I,1,2006-01-02,1,2,2,1930,12,75\n",
    ],
    ids=["freeze 72", "freeze 74"],
)
def test_both_layouts(study, content):
    study.write("raw/requester.csv", content)
    tables = read(study)
    assert tables["participants"].select("participant_id", "sex", "handedness", "birth_date").rows() == [
        ("NACC000001", "male", "left", dt.date(1940, 6, 15)),
        ("NACC000002", "female", "right", dt.date(1930, 12, 15)),
    ]
    assert tables["visits"].select("visit_id", "date", "age", "site").rows() == [
        ("1", dt.date(2012, 3, 4), pytest.approx(71.72, abs=0.01), "289"),
        ("2", dt.date(2020, 11, 30), pytest.approx(80.46, abs=0.01), "289"),
        ("1", dt.date(2006, 1, 2), pytest.approx(75.05, abs=0.01), "289"),
    ]


def test_undeclared_sex_and_apoe_codes(study):
    tables = read_people(
        study, "NACCSEX,NACCAPOE,NACCNE4S", "8,1,0", "9,2,1", "1,3,0", "1,4,2", "2,5,1", "2,6,0", "2,9,9"
    )
    assert tables["participants"].select("sex", "apoe_genotype", "apoe4_count").rows() == [
        *[(None, "3/3", 0), (None, "3/4", 1), ("male", "2/3", 0), ("male", "4/4", 2)],
        *[("female", "2/4", 1), ("female", "2/2", 0), ("female", None, None)],
    ]
    assert found(tables) == []


def test_stage_and_cause_are_apart(study):
    rows = {
        "1,8,8,88": ("unimpaired", None),
        "2,0,7,19": ("impaired_not_mci", "other"),
        "3,1,1,1": ("mci", "ad"),
        "4,1,2,2": ("dementia", "other_degenerative"),
        "4,0,7,8": ("dementia", "other_degenerative"),
        "4,0,8,34": ("dementia", "other_degenerative"),
        "4,0,8,31": ("dementia", "other"),
        "4,0,7,99": ("dementia", None),
        "8,8,8,88": (None, None),
    }
    tables = read_people(study, "NACCUDSD,NACCALZD,NACCALZP,NACCETPR", *rows)
    assert tables["visits"].select("diagnosis", "cause").rows() == list(rows.values())
    assert found(tables) == [(10, "diagnosis", "8", "unknown code")]


def test_replaced_tests_keep_their_own_names(study):
    tables = read_people(
        study,
        "NACCMMSE,DIGIF,DIGIB,BOSTON,NACCMOCA,MOCATOTS,DIGFORCT,DIGBACCT,MINTTOTS,TRAILB,OTRAILB,NACCMOCB",
        "27,9,6,28,-4,-4,-4,-4,-4,90,-4,-4",
        "-4,-4,-4,-4,25,24,14,7,32,70,-4,-4",
        "-4,-4,-4,-4,-4,-4,8,5,-4,-4,45,20",
    )
    names = ("mmse", "digit_span_forward", "digit_span_backward", "boston_naming", "moca", "moca_raw", "number_span_forward", "number_span_backward", "mint_naming", "trails_b_s")  # fmt: skip
    assert tables["visits"].select(names).rows() == [
        (27, 9, 6, 28, None, None, None, None, None, 90),
        (None, None, None, None, 25, 24, 14, 7, 32, 70),
        (None, None, None, None, None, None, 8, 5, None, None),
    ]


def test_recall_needs_all_five_trials(study):
    tables = read_people(study, "REY1REC,REY2REC,REY3REC,REY4REC,REY5REC,REYDREC", "4,6,8,9,11,7", "4,6,8,9,98,88", "4,6,8,9,-4,0", "4,6,8,9,16,1")  # fmt: skip
    assert tables["visits"].select("ravlt_immediate", "ravlt_long_delay").rows() == [(38, 7), (None, None), (None, 0), (None, 1)]  # fmt: skip
    assert [row for row in found(tables) if row[1] != "recall_z"] == [(5, "ravlt_immediate", "16", "out of range")]


@pytest.mark.parametrize("arms", ["BPSYSL,BPSYSR,BPDIASL,BPDIASR", "NACCBPSYSL,NACCBPSYSR,NACCBPDIAL,NACCBPDIAR"])
def test_pressure_of_777_points_to_each_arm(study, arms):
    tables = read_people(
        study, f"BPSYS,BPDIAS,{arms}", "777,777,140,150,80,88", "-4,-4,888,130,888,70", "120,60,-4,-4,-4,-4"
    )
    assert tables["visits"].select("systolic_mmhg", "diastolic_mmhg").rows() == [(145, 84), (130, 70), (120, 60)]
    assert found(tables) == []


def test_inches_pounds_and_risk_factors(study):
    tables = read_people(
        study, "HEIGHT,WEIGHT,NACCBMI,HYPERCHO,EXRTIME", "60,98,19.1,2,2", "88.8,888,888.8,9,8", "70,88,12.6,0,3"
    )
    assert tables["visits"].select(
        "height_cm", "weight_kg", "bmi", "high_cholesterol", "physically_inactive"
    ).rows() == [
        (pytest.approx(152.4), pytest.approx(44.452, abs=1e-3), 19.1, True, True),
        (None, None, None, None, None),
        (pytest.approx(177.8), pytest.approx(39.916, abs=1e-3), 12.6, False, False),
    ]
    assert found(tables) == []


def test_free_text_may_hold_commas_and_latin_1(study):
    study.write(FILE, 'NACCID,NACCUDSD,OTHCOGX,NACCMMSE\nNACC000001,3,"Ménière, left",26\n'.encode("latin-1"))
    assert read(study)["visits"].select("diagnosis", "mmse").rows() == [("mci", 26)]


def test_the_later_freeze_is_read(study):
    for name, mmse in {"investigator_nacc99": 20, "investigator_ftldlbd_nacc100": 25}.items():
        study.write(f"raw/{name}.csv", f"NACCID,NACCVNUM,NACCUDSD,NACCMMSE\nNACC000001,1,3,{mmse}\n")
    tables = read(study)
    assert tables["visits"]["mmse"].to_list() == [25]
    assert any("the older raw/investigator_nacc99.csv was not" in note for note in tables["notes"])


def test_columns_can_be_remapped_and_added(study):
    settings = 'columns = { moca = "MOCATOTS", amyloid_positive = { column = "AMYLPET", missing = [8, -4] } }'
    tables = read_people(study, "NACCMOCA,MOCATOTS,AMYLPET", "25,24,1", "22,22,8", settings=settings)
    assert tables["visits"].select("moca", "amyloid_positive").rows() == [(24, True), (22, None)]


def test_simulated_people_are_the_same_in_both_freezes_and_keep_their_planted_truth(study):
    freezes = {}
    for freeze in (72, 74):
        (study.folder / str(freeze)).mkdir()
        NaccAdapter.simulate(study.folder / str(freeze), 300, 2, freeze)
        freezes[freeze] = study.harmonise(f'path = "{freeze}"', adapter="nacc")
    tables = freezes[74]
    for name in ("participants", "visits", "scans", "pet"):
        # Only version 4 asks about exercise.
        assert_frame_equal(freezes[72][name], tables[name].drop("physically_inactive", strict=False))
    assert set(pl.read_csv(study.folder / "74/investigator_nacc74.csv", glob=False)["FORMVER"]) == {1, 2, 3, 4}

    visits, truth = tables["visits"], POPULATION.draw(300, 2)
    for name in ("diagnosis", "cause", "mmse", "moca", "ravlt_immediate", "systolic_mmhg", "amyloid_positive"):
        assert (visits[name] == truth[name]).all()
        assert visits[name].n_unique() > 2
    assert 0.1 < tables["participants"]["death_date"].is_not_null().mean() < 0.3
    assert set(visits["cause"]) == {None, "ad", "other_degenerative", "other"}
    scans = (
        tables["scans"]
        .filter("selected")
        .join(visits.with_columns(truth["atrophy"]), on=["participant_id", "visit_id"])
    )
    assert 0.8 < (scans["atlas"] == "desikan").mean() < 1
    assert scans.select(pl.corr("atrophy", "volume_hippocampus_lh")).item() < -0.4


@pytest.mark.parametrize(
    ("settings", "ages"),
    [("", [71.72, 71]), ("columns.age = []", [71.72, None]), ('columns.age = "NACCAGE"', [71, 71])],
)
def test_age_comes_from_the_month_of_birth_where_that_is_known(study, settings, ages):
    tables = read_people(study, "NACCAGE,BIRTHYR,BIRTHMO", "71,1940,6", "71,1940,99", settings=settings)
    assert tables["visits"]["age"].to_list() == pytest.approx(ages, abs=0.01)


def test_a_death_is_put_in_the_middle_of_its_month_or_year_and_after_the_last_visit(study):
    study.write(
        FILE,
        """
        NACCID,NACCVNUM,VISITDATE,NACCDIED,NACCYOD,NACCMOD
        alive,1,2012-03-04,0,8888,88
        month,1,2012-03-04,1,2014,2
        seen,1,2011-03-04,1,2012,4
        seen,2,2012-04-20,1,2012,4
        undated,1,2012-03-04,1,9999,99
        undated,2,2013-03-04,1,9999,99
        year,1,2012-03-04,1,2014,99
        """,
    )
    tables = read(study)
    deaths = [None, dt.date(2014, 2, 15), dt.date(2012, 4, 25), None, dt.date(2014, 7, 1)]
    assert tables["participants"]["death_date"].to_list() == deaths
    assert found(tables, "participant_id", "reason") == [("undated", "undated death")]


def test_each_word_list_is_read_where_it_was_given_in_full(study):
    columns = "REY6REC,CERAD1REC,CERAD2REC,CERAD3REC,CERADJ6REC,VEG"
    tables = read_people(study, columns, "7,88,88,88,88,12", "88,4,6,9,5,98", "95,4,97,97,97,-4")
    assert tables["visits"].select(
        "ravlt_short_delay", "cerad_immediate", "cerad_delayed", "vegetable_fluency"
    ).rows() == [
        (7, None, None, 12),
        (None, 19, 5, None),
        (None, None, None, None),
    ]
    assert found(tables) == []
