"""A cohort's codes for "no value", in the columns that the user maps."""

import pytest

from studies import found

KEYS = {
    "adni": ("PHASE,RID,VISCODE,DIAGNOSIS", "ADNI3,{},bl,1"),
    "nacc": ("NACCID,NACCVNUM,NACCUDSD", "{},1,1"),
    "aibl": ("RID,VISCODE,DXCURREN", "{},bl,1"),
    "ukb": ("eid,p21003_i0", "{},60"),
}


def read(study, adapter, name, cells, mapping=None, variable="{}"):
    header, keys = KEYS[adapter]
    rows = [f"{keys.format(person)},{cell}\n" for person, cell in enumerate(cells.split(","), 1)]
    study.write("raw/table.csv", f"{header},{name}\n{''.join(rows)}")
    mapping = mapping or f'"{name}"'
    return study.harmonise(f'path = "raw"\ncolumns.own = {mapping}\n[variables]\nown = {variable}', adapter=adapter)


@pytest.mark.parametrize(
    ("adapter", "name", "cells", "expected"),
    [
        ("adni", "FAQTOTAL", "7,-4,-1.0", [7, None, None]),
        ("adni", "NfL_Q", "7,-4,-5", [7, None, None]),
        ("adni", "RAVLT_learning", "7,-4,-1", [7, -4, -1]),
        ("adni", "CHANGE", "-0.5,-4,-1", [-0.5, -4, -1]),
        ("nacc", "NACCAMD", "88,-4", [88, None]),
        ("nacc", "NACCGDS", "7,88,-4", [7, None, None]),
        ("nacc", "TRAILB", "96,996,-4", [96, None, None]),
        ("nacc", "NACCETPR", "2,88,-4", [2, 88, None]),
        ("aibl", "HMT40", "7,-4", [7, None]),
        ("ukb", "p709_i0", "2,-1,Prefer not to answer", [2, None, None]),
        ("ukb", "p22189", "2.5,-1,-3", [2.5, -1, -3]),
        ("ukb", "p6350_i0", "500,0", [500, None]),
    ],
)
def test_codes_are_missing_except_in_columns_that_run_below_zero(study, adapter, name, cells, expected):
    tables = read(study, adapter, name, cells)
    assert tables["visits"]["own"].to_list() == expected
    assert tables["findings"].is_empty()


@pytest.mark.parametrize(
    ("mapping", "variable", "expected"),
    [
        ('{ expr = "SCORE > 5" }', '{ kind = "boolean" }', [True, None]),
        ('{ expr = "SCORE = -4" }', '{ kind = "boolean" }', [False, True]),
        ('{ expr = "SCORE -4" }', "{}", [3, None]),
        ('{ column = "SCORE", missing = [7] }', "{}", [None, None]),
        ('{ column = "SCORE", valid = [-9, 9] }', "{}", [7, -4]),
        ('{ column = "SCORE", codes = { 7 = 1, -4 = 0 } }', "{}", [1, 0]),
        ('"SCORE"', "{ plausible = [-9, 9] }", [7, -4]),
    ],
)
def test_a_code_that_the_study_file_gives_a_meaning_is_kept(study, mapping, variable, expected):
    assert read(study, "adni", "SCORE", "7,-4", mapping, variable)["visits"]["own"].to_list() == expected


@pytest.mark.parametrize(("cells", "said"), [("7,-4", "-4 was taken as"), ("-7,-4", "-4 was not taken as")])
def test_a_note_says_how_a_code_was_read_in_a_column_that_the_adapter_does_not_know(study, cells, said):
    assert any(said in note for note in read(study, "adni", "SCORE", cells)["notes"])


def test_the_code_of_an_answer_is_not_stored_as_a_number(study):
    tables = read(study, "ukb", "p1309_i0", "3,-10,-1")
    assert tables["visits"]["own"].to_list() == [3, None, None]
    assert found(tables, "value", "reason") == [("-10", "out of range")]


def test_a_cut_off_in_centiloids_keeps_a_centiloid_of_minus_4(study):
    study.write("raw/pet.csv", "RID,VISCODE2,SCANDATE,TRACER,CENTILOIDS\n1,bl,2019-01-20,FBB,-4\n")
    tables = study.harmonise('path = "raw"\ncolumns.amyloid_positive = { expr = "CENTILOIDS >= 25" }', adapter="adni")
    assert tables["pet"].select("centiloid", "positive").rows() == [(-4, False)]
