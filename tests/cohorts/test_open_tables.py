"""Real open tables run from a study file alone. The expected figures are those published with each."""

import json

import numpy as np
import polars as pl
import pytest

from cohortex import SourceError
from shared import shared
from studies import found


def path_of(name):
    return f"path = {json.dumps(str(shared(f'data/{name}')))}\n"


def people(tables):
    return tables["visits"].join(tables["participants"], on="participant_id")


def counts(column):
    return dict(column.drop_nulls().value_counts().rows())


SEA_AD = """
    [cohorts.c.columns]
    participant_id = "Donor ID"
    age = "Age at Death"
    education_years = "Years of education"
    mmse = "Last MMSE Score"
    cerad_delayed = "CERAD score"
    diagnosis = { column = "Cognitive Status", codes = { "No dementia" = "unimpaired" } }
    amyloid_positive = { expr = '''"Overall AD neuropathological Change" IN ('Intermediate', 'High')''' }
    brain_weight_g = "Fresh Brain Weight"
    thal = { column = "Thal", pattern = '\\d' }
    is_white = "Race (choice=White)"

    [variables]
    brain_weight_g = {}
    thal = { kind = "integer" }
    is_white = { kind = "boolean" }
"""


def test_sea_ad(study):
    tables = study.harmonise(path_of("sea_ad/donor_metadata.xlsx") + SEA_AD)
    donors = people(tables)
    assert counts(donors["diagnosis"]) == {"dementia": 42, "unimpaired": 42}
    assert counts(donors.filter("apoe4_carrier")["amyloid_positive"]) == {True: 25}
    assert (donors["amyloid_positive"].sum(), donors["mmse"].count(), (donors["age"] >= 90).sum()) == (63, 79, 46)
    assert (donors["is_white"].count(), set(donors["thal"])) == (84, set(range(6)))
    assert {each for each in found(tables, "variable", "value") if each[0] != "cerad_delayed"} == {
        ("mmse", "33"),
        ("brain_weight_g", "Unavailable"),
    }
    assert tables["notes"] == ["Most values of cerad_delayed were set aside: not a number."]


PEARL = """
    [cohorts.c.columns]
    apoe_genotype = "APOE_haplotype"
    cvlt_immediate = "CVLT_1"
    cholesterol_mmol_l = "total_cholesterol"
    current_smoker = "smoking_status"
    ever_smoked = { column = "smoking_status", codes = { "in the past" = true } }
    has_learning_deficit = { column = "learning_deficits", codes = { 0 = 1, 1 = 1, 2 = 1, 3 = 1, 4 = 0, 5 = 1 } }
    neutrophils = "neutrophils"
    neutrophil_share = "neutrophils_%"

    [variables]
    has_learning_deficit = { kind = "boolean" }
    neutrophils = {}
    neutrophil_share = {}
"""


def test_pearl_neuro(study):
    tables = study.harmonise(path_of("pearl_neuro/participants.tsv") + PEARL)
    adults = people(tables)
    assert (counts(adults["sex"])["female"], adults["apoe4_carrier"].sum()) == (103, 51)
    design = adults.select(pl.lit(1.0), "apoe4_carrier", "age", pl.col("sex") == "female").cast(float)
    slopes = np.linalg.lstsq(design.to_numpy(), adults["cvlt_immediate"].to_numpy())[0][1:]
    assert slopes == pytest.approx([0.13, -0.27, 6.45], abs=0.005)
    assert adults["cholesterol_mmol_l"].count() == 76
    assert adults["cholesterol_mmol_l"][0] == pytest.approx(174.3 / 38.67)
    assert adults.select("neutrophils", "neutrophil_share").row(0) == (3.73, 61.4)
    # "In the past" is neither yes nor no until the mapping says which.
    assert set(found(tables, "variable", "value")) == {("current_smoker", "2")}
    assert adults["ever_smoked"].sum() - adults["current_smoker"].sum() == len(found(tables))


def test_pearl_neuros_levels_of_education_are_not_years(study):
    with pytest.raises(SourceError, match="look like codes and not like education_years"):
        study.harmonise(path_of("pearl_neuro/participants.tsv") + 'columns.education_years = "education"')


LLEIDA = """
    [cohorts.c.columns]
    participant_id = "Sample"
    diagnosis = { column = "Diagnostic", codes = { "Alzheimer's Disease" = "dementia", "Mild Cognitive Impairment" = "mci", Control = "unimpaired" } }
    apoe4_carrier = "APOE4"
    abeta = "CSF Amyloid (pg/mL)"
    tau = "CSF Total tau (pg/mL)"
    ptau = "CSF Phosphorylated tau (pg/mL)"
    progressed = "Progression to Alzheimer's Disease"
    years_to_dementia = { column = "Progression time (months)", unit = "months" }

    [variables]
    abeta = {}
    tau = {}
    ptau = { plausible = [5, 400] }
    progressed = { kind = "boolean" }
    years_to_dementia = { unit = "years" }
"""


def test_lleida(study):
    tables = study.harmonise(path_of("csf_lleida/lleida.csv") + LLEIDA)
    patients = people(tables)
    assert counts(patients["diagnosis"]) == {"dementia": 103, "mci": 89, "unimpaired": 20}
    assert counts(patients["apoe4_carrier"]) == {True: 95, False: 114}
    assert counts(patients["progressed"]) == {True: 47, False: 42}
    assert patients["years_to_dementia"].max() == pytest.approx(55 / 12)
    assert patients.filter(diagnosis="unimpaired")["abeta"].median() == 1016.5
    assert ("141", "ptau", "512") in found(tables, "participant_id", "variable", "value")
    assert any("have the very same abeta, tau, ptau" in note for note in tables["notes"])
