"""Risk factors and general health."""

from cohortex.dictionary.variable import Outcome, Variable

_RISK = Outcome("risk factors", worse="higher")
_RISK_PRESENT = Outcome("risk factors", worse="higher", family="bernoulli")

VARIABLES = [
    Variable("systolic_mmhg", "Systolic pressure", (50, 300), "mmHg", outcome=_RISK),
    Variable("diastolic_mmhg", "Diastolic pressure", (25, 200), "mmHg", outcome=_RISK),
    Variable("height_cm", "Height", (60, 240), "cm"),
    Variable("weight_kg", "Weight", (8, 350), "kg"),
    Variable("bmi", "Body mass index", (10, 100), "kg/m2", outcome=_RISK),
    Variable(
        "cholesterol_mmol_l", "Total cholesterol", (1, 25), "mmol/L", other_units={"mg/dL": 1 / 38.67}, outcome=_RISK
    ),
    Variable("physically_inactive", "Physically inactive", kind="boolean", outcome=_RISK_PRESENT),
]
