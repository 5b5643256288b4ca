"""The columns seen in code written against the downloads of 2025 and 2026. No dictionary of MCSA is public."""

from cohortex import ColumnSpec, column

KEYS: dict[str, ColumnSpec] = {"participant_id": "MCSA_ID", "visit_id": "visit_num", "date": "VisitDate"}

# Recall and ECog are left to the user: no AVLT column is known, nor whose answers the two ECog columns hold.
COLUMNS: dict[str, ColumnSpec] = {
    "age": "calc_age_vis",
    "sex": column("Male", codes={1: "male", 0: "female"}),
    "education_years": "EDUC",
    "apoe4_carrier": "Any_E4",
    "diagnosis": column("FCOGIMPR", codes={0: "unimpaired", 1: "mci", 3: "dementia"}),
    "cdr_global": "CDRGLOB",
    "cdr_sum": "CDRSUM",
    "short_test_of_mental_status": "SHTOTSC",
    "mmse_converted": "MMSEcalc",
    "memory_composite_z": "pzmemory",
    "systolic_mmhg": "SysBPAvg",
    "diastolic_mmhg": "DiaBPAvg",
    "bmi": "BMI",
    "pet_date": "ImagingDate",
    "suvr": column("PIB_SUVR", "SPM12_PIB_RATIO"),
    "centiloid": column("PIB_CENTILOID", "SPM12_PIB_CENTILOID"),
    "amyloid_positive": column("ABNORMAL_PIB", "ABNORMAL_SPM12_PIB"),
}
