"""The names of columns, measured on the cohorts of AD-Mapper from which no synonym was taken."""

from collections import defaultdict

import polars as pl

from cohortex import BRAIN_FEATURES
from cohortex.dictionary import BUILT_IN
from cohortex.tables.hints import Basis, Hints
from shared import shared

HELD_OUT = (
    *("AMED", "ANM", "ARWIBO", "BRACE", "EDSD", "EMIF", "EPAD", "I-ADNI", "OASIS", "PREVENT-AD", "PharmaCog"),
    *("ROSMAP", "VASCULAR", "VITA", "WMH-AD"),
)
# The variables that each of AD-Mapper's concepts may be. Model-labelled.
CONCEPTS = {
    "APOE": "apoe_genotype",
    "APOE e4": "apoe4_count apoe4_carrier",
    "Age": "age",
    "AV45 PET": "suvr centiloid amyloid_positive",
    "BMI": "bmi",
    "Biological Sex": "sex",
    "Boston Naming Test (BNT)": "boston_naming",
    "Cancer": "cancer",
    "Clinical Dementia Rating (CDR)": "cdr_global",
    "Clinical Dementia Rating Scale Sum of Boxes (CDRSB)": "cdr_sum",
    "Clock Drawing Test": "clock_drawing",
    "Diabetes": "diabetes",
    "Diagnosis": "diagnosis",
    "Digit Span Test (Backward)": "digit_span_backward",
    "Digit Span Test (Forward)": "digit_span_forward",
    "Dyslipidemia": "high_cholesterol",
    "Education": "education_years",
    "Handedness": "handedness",
    "Hearing": "hearing_difficulty",
    "Height": "height_cm",
    "ICV": "etiv",
    "Intracraneal Volume": "etiv",
    "Logical Memory - Delayed Recall": "logical_memory_delayed",
    "Marital Status": "married",
    "Mini-Mental State Examination (MMSE)": "mmse",
    "Montreal Cognitive Assessment (MoCA)": "moca moca_raw",
    "Participant ID": "participant_id",
    "PiB PET": "suvr centiloid amyloid_positive",
    "Rey Auditory Verbal Learning Test - Delayed": "ravlt_long_delay",
    "Smoking": "ever_smoked current_smoker",
    "Stroke": "stroke",
    "Trail Making Test (TMT) A": "trails_a_s",
    "Trail Making Test (TMT) B": "trails_b_s",
    "Verbal fluency tests (Semantic) Animal": "animal_fluency",
    "Verbal fluency tests (Semantic) Vegetable or Fruits": "vegetable_fluency",
    "Visit": "visit_id",
    "Weight": "weight_kg",
    "Year of Birth": "birth_date",
}


def test_precision_and_recall():
    table = pl.read_csv(shared("data/ad_mapper_cdm/ad-mapper_data.csv"), infer_schema=False)
    assert set(CONCEPTS) <= set(table["Feature"].str.strip_chars())
    right = defaultdict(set)
    for concept, cohort, names in table.unpivot(HELD_OUT, index="Feature").drop_nulls().iter_rows():
        for name in names.split(", "):
            right[cohort, name.strip()] |= set(CONCEPTS.get(concept.strip(), "").split())

    hints = Hints(variable for variable in BUILT_IN.values() if variable.name not in BRAIN_FEATURES)
    offered = {}
    for cohort, name in right:
        usable = [hint for hint in hints.candidates(name) if hint.basis is not Basis.DOUBTFUL]
        if variables := {hint.variable for hint in usable if hint.occasion in ("", "reading")}:
            offered[cohort, name] = variables
    wrong = {key: variables for key, variables in offered.items() if variables.isdisjoint(right[key])}
    found, wanted = len(offered) - len(wrong), sum(map(bool, right.values()))

    print(f"{len(right)} names, {wanted} with a variable, {len(offered)} offered, {found} right. Wrong: {wrong}")
    assert found >= 0.95 * len(offered)
    assert found >= 0.6 * wanted
