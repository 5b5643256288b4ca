"""Invented test scores and health measures, each with a planted dependence on severity and age."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortex.dictionary import BUILT_IN

# The mean among the unimpaired at 72, its change a unit of severity and a decade, the SD, the range, and the decimals.
NUMBERS = {
    "mmse": (29.0, -2.7, -0.3, 1.3, 0, 30, 0),
    "moca": (26.0, -4.0, -0.6, 2.3, 0, 30, 0),
    "mpacc_trails_b": (0.0, -6.0, -0.8, 2.8, -40, 10, 3),
    "ravlt_immediate": (42.0, -10.0, -3.0, 8.0, 0, 75, 0),
    "ravlt_short_delay": (8.5, -3.2, -0.8, 2.6, 0, 15, 0),
    "ravlt_long_delay": (7.5, -3.2, -0.8, 2.8, 0, 15, 0),
    "cvlt_immediate": (50.0, -12.0, -3.0, 9.0, 0, 80, 0),
    "cvlt_immediate_t": (55.0, -12.0, 0.0, 9.0, 5, 90, 0),
    "cvlt_short_delay_z": (0.5, -1.3, 0.0, 0.9, -5, 3, 1),
    "cvlt_long_delay_z": (0.5, -1.3, 0.0, 0.9, -5, 3, 1),
    "logical_memory_delayed": (13.0, -5.0, -0.5, 3.2, 0, 25, 0),
    "digit_span_forward": (8.5, -0.2, -0.1, 2.0, 0, 12, 0),
    "digit_span_backward": (6.6, -0.6, -0.2, 2.0, 0, 12, 0),
    "animal_fluency": (20.0, -3.8, -1.2, 4.8, 0, 50, 0),
    "boston_naming": (27.0, -2.4, -0.5, 2.6, 0, 30, 0),
    "digit_symbol": (47.0, -8.0, -4.0, 10.0, 0, 93, 0),
    "trails_b_s": (85.0, 45.0, 12.0, 30.0, 25, 300, 0),
    "trails_b_errors": (1.0, 0.0, 0.3, 2.0, 0, 40, 0),
    "fluid_intelligence": (6.4, -1.2, -0.3, 2.0, 0, 13, 0),
    "matrix_patterns": (7.5, -1.0, -0.7, 2.0, 0, 15, 0),
    "numeric_memory": (6.6, -0.5, -0.2, 1.3, 2, 12, 0),
    "reaction_time_ms": (620.0, 45.0, 40.0, 105.0, 300, 1500, 0),
    "tower_correct": (9.3, -0.8, -0.9, 3.1, 0, 18, 0),
    "pairs_correct": (3.9, -0.2, -0.1, 0.9, 0, 3, 0),
    "pairs_errors": (0.2, 0.2, 0.1, 1.0, 0, 20, 0),
    "pairs_time_s": (11.0, 1.5, 1.5, 3.5, 3, 60, 1),
    "ecog_self": (1.35, 0.3, 0.0, 0.25, 1, 4, 2),
    "ecog_informant": (1.15, 0.6, 0.0, 0.2, 1, 4, 2),
    "iqcode": (3.2, 0.4, 0.0, 0.22, 1, 5, 2),
    "systolic_mmhg": (138.0, 4.0, 4.0, 17.0, 85, 220, 0),
    "diastolic_mmhg": (77.0, 2.0, -1.0, 10.0, 45, 125, 0),
    "cholesterol_mmol_l": (5.5, 0.0, 0.0, 1.1, 2, 11, 2),
    "waist_cm": (89.0, 0.0, 0.5, 12.0, 58, 150, 0),
    "hip_cm": (101.0, 0.0, 0.0, 8.0, 75, 150, 0),
    "pack_years": (19.0, 5.0, 2.0, 11.0, 0.5, 120, 1),
    "sleep_hours": (7.2, 0.0, 0.1, 1.0, 3, 12, 0),
    "neuroticism": (3.7, 0.0, -0.4, 3.2, 0, 12, 0),
    "grip_kg": (28.0, -2.5, -2.5, 9.0, 4, 70, 0),
}
# The log odds among the unimpaired, and its change a unit of severity.
CONDITIONS = {
    "prospective_memory": (1.6, -0.7),
    "physically_inactive": (-1.2, 0.2),
    "ever_smoked": (-0.4, 0.1),
    "hearing_difficulty": (-0.5, 0.0),
    "saw_gp_for_mood": (-0.8, 0.0),
    "saw_psychiatrist_for_mood": (-2.3, 0.0),
}
# The cut points on a standard normal scale, and the shift a unit of severity.
LEVELS = {
    "overall_health": ((-0.9, 0.85, 2.0), 0.35),
    "falls": ((0.85, 1.6), 0.2),
    "alcohol_frequency": ((-1.5, -0.95, -0.55, 0.15, 0.95), 0.0),
}


def measures(
    severity: NDArray[np.float64], age: NDArray[np.float64], random: np.random.Generator
) -> dict[str, NDArray[Any]]:
    drawn: dict[str, NDArray[Any]] = {}
    for name, (mean, per_severity, per_decade, sd, lowest, highest, decimals) in NUMBERS.items():
        expected = mean + per_severity * severity + per_decade * (age - 72) / 10
        drawn[name] = np.clip(random.normal(expected, sd), lowest, highest).round(decimals) + 0.0
    for name, (log_odds, per_severity) in CONDITIONS.items():
        drawn[name] = random.logistic(log_odds + per_severity * severity) > 0
    for name, (cuts, per_severity) in LEVELS.items():
        drawn[name] = np.array(BUILT_IN[name].categories)[np.searchsorted(cuts, random.normal(per_severity * severity))]
    drawn["cdr_sum"] = (2 * np.clip(random.normal(2.4 * severity - 0.6, 0.5), 0, 18)).round() / 2
    drawn["cdr_global"] = np.array([0, 0.5, 1, 2, 3])[np.searchsorted([0.25, 4.25, 9.25, 15.75], drawn["cdr_sum"])]
    drawn["current_smoker"] = drawn["ever_smoked"] & (random.random(len(age)) < 0.12)
    return drawn
