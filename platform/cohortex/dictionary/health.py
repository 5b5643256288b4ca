"""Risk factors and general health."""

from cohortex.dictionary.variable import Outcome, Variable

_RISK = Outcome("risk factors", worse="higher")
_RISK_PRESENT = Outcome("risk factors", worse="higher", family="bernoulli")
_DATED_CONDITIONS = {
    "diabetes": "diabetes",
    "coronary_heart_disease": "coronary heart disease",
    "stroke": "a stroke",
    "tia": "a transient ischaemic attack",
    "hypertension": "high blood pressure",
    "kidney_disease": "kidney disease",
    "depression": "depression",
}


def _levels(name: str, meaning: str, levels: tuple[str, ...], outcome: Outcome) -> Variable:
    return Variable(name, meaning, kind="category", categories=levels, outcome=outcome)


VARIABLES = [
    Variable("systolic_mmhg", "Systolic pressure", (50, 300), "mmHg", outcome=_RISK),
    Variable("diastolic_mmhg", "Diastolic pressure", (25, 200), "mmHg", outcome=_RISK),
    Variable("height_cm", "Height", (60, 240), "cm", usual=(145, 190)),
    Variable("weight_kg", "Weight", (8, 350), "kg", usual=(45, 110)),
    Variable("bmi", "Body mass index", (10, 100), "kg/m2", outcome=_RISK),
    Variable("waist_cm", "Waist", (20, 220), "cm", usual=(60, 125), outcome=_RISK),
    Variable("hip_cm", "Hip", (30, 220), "cm", usual=(80, 130), outcome=_RISK),
    Variable(
        "cholesterol_mmol_l", "Total cholesterol", (1, 25), "mmol/L", other_units={"mg/dL": 1 / 38.67}, outcome=_RISK
    ),
    Variable("high_cholesterol", "Has been told of high cholesterol", kind="boolean"),
    Variable("hba1c_percent", "HbA1c", (2, 20), "%"),
    Variable("fasting_glucose_mmol_l", "Fasting glucose", (1, 45), "mmol/L", other_units={"mg/dL": 1 / 18.016}),
    Variable("diabetes", "Diabetes", kind="boolean"),
    Variable("coronary_heart_disease", "Coronary heart disease", kind="boolean"),
    Variable("stroke", "Has had a stroke", kind="boolean"),
    Variable("tia", "Has had a transient ischaemic attack", kind="boolean"),
    Variable("hypertension", "Has been told of high blood pressure", kind="boolean"),
    Variable("kidney_disease", "Kidney disease", kind="boolean"),
    Variable("depression", "Has or has had depression", kind="boolean"),
    *(
        Variable(f"{name}_date", f"First record of {condition}", kind="date", table="participants")
        for name, condition in _DATED_CONDITIONS.items()
    ),
    Variable("parental_dementia", "A parent has or had dementia", kind="boolean"),
    Variable("cancer", "Has had cancer", kind="boolean"),
    Variable("copd", "Chronic obstructive pulmonary disease", kind="boolean"),
    Variable("physically_inactive", "Physically inactive", kind="boolean", outcome=_RISK_PRESENT),
    Variable("ever_smoked", "Ever smoked", kind="boolean", outcome=_RISK_PRESENT),
    Variable("current_smoker", "Current smoker", kind="boolean", outcome=_RISK_PRESENT),
    Variable("pack_years", "Pack years, among smokers", (0, 400), outcome=_RISK),
    _levels(
        "alcohol_frequency",
        "Alcohol frequency",
        ("never", "special_occasions", "monthly", "weekly", "most_days", "daily"),
        Outcome("risk factors", "higher", "cumulative_probit"),
    ),
    Variable("drinks_weekly", "Drinks alcohol at least weekly", kind="boolean"),
    Variable("low_or_moderate_alcohol", "Low or moderate alcohol use", kind="boolean"),
    Variable("healthy_diet", "Healthy diet", kind="boolean"),
    Variable("high_cognitive_activity", "High cognitive activity", kind="boolean"),
    Variable("married", "Married", kind="boolean"),
    Variable("lives_alone", "Lives alone", kind="boolean"),
    Variable("needs_help_money_or_medication", "Needs help with money or medication", kind="boolean"),
    Variable("townsend_index", "Townsend deprivation index", (-15, 25), table="participants"),
    Variable("cesd10", "Ten-item CES-D", (0, 30)),
    Variable("depressive_symptoms", "Depressive symptoms", kind="boolean"),
    Variable("sleep_hours", "Sleep", (1, 23), "hours", outcome=Outcome("risk factors", None)),
    Variable("hearing_difficulty", "Hearing difficulty", kind="boolean", outcome=_RISK_PRESENT),
    Variable("saw_gp_for_mood", "Saw a GP for nerves or depression", kind="boolean", outcome=_RISK_PRESENT),
    Variable(
        "saw_psychiatrist_for_mood",
        "Saw a psychiatrist for nerves or depression",
        kind="boolean",
        outcome=_RISK_PRESENT,
    ),
    Variable("neuroticism", "Neuroticism", (0, 12), outcome=Outcome("risk factors", "higher")),
    _levels(
        "overall_health",
        "Self-rated health",
        ("excellent", "good", "fair", "poor"),
        Outcome("general health", "higher", "adjacent_category_probit"),
    ),
    _levels(
        "falls",
        "Falls in the last year",
        ("none", "one", "several"),
        Outcome("general health", "higher", "adjacent_category_probit"),
    ),
    Variable(
        "grip_kg", "Grip strength, mean of both hands", (0, 100), "kg", outcome=Outcome("general health", "lower")
    ),
]
