"""The titles that belong to one field only. Most cognitive tests share theirs with the online version of the test."""

import re

from cohortex import plain

BRAIN_TITLE = re.compile(r"(Mean thickness|Volume) of .+ \((left|right) hemisphere\)")

_TITLES = {
    31: "Sex",
    46: "Hand grip strength (left)",
    47: "Hand grip strength (right)",
    48: "Waist circumference",
    49: "Hip circumference",
    50: "Standing height",
    52: "Month of birth",
    53: "Date of attending assessment centre",
    54: "UK Biobank assessment centre",
    93: "Systolic blood pressure, manual reading",
    94: "Diastolic blood pressure, manual reading",
    191: "Date lost to follow-up",
    709: "Number in household",
    845: "Age completed full time education",
    884: "Number of days/week of moderate physical activity 10+ minutes",
    904: "Number of days/week of vigorous physical activity 10+ minutes",
    1160: "Sleep duration",
    1558: "Alcohol intake frequency.",
    1707: "Handedness (chirality/laterality)",
    2090: "Seen doctor (GP) for nerves, anxiety, tension or depression",
    2100: "Seen a psychiatrist for nerves, anxiety, tension or depression",
    2178: "Overall health rating",
    2247: "Hearing difficulty/problems",
    2296: "Falls in the last year",
    2443: "Diabetes diagnosed by doctor",
    4079: "Diastolic blood pressure, automated reading",
    4080: "Systolic blood pressure, automated reading",
    6150: "Vascular/heart problems diagnosed by doctor",
    20002: "Non-cancer illness code, self-reported",
    20018: "Prospective memory result",
    20023: "Mean time to correctly identify matches",
    20107: "Illnesses of father",
    20110: "Illnesses of mother",
    20116: "Smoking status",
    20127: "Neuroticism score",
    20160: "Ever smoked",
    20161: "Pack years of smoking",
    21003: "Age when attended assessment centre",
    21004: "Number of puzzles correct",
    21022: "Age at recruitment",
    22189: "Townsend deprivation index at recruitment",
    30690: "Cholesterol",
    40000: "Date of death",
    42018: "Date of all cause dementia report",
    42020: "Date of alzheimer's disease report",
    42022: "Date of vascular dementia report",
    42024: "Date of frontotemporal dementia report",
    130836: "Date F00 first reported (dementia in alzheimer's disease)",
    130838: "Date F01 first reported (vascular dementia)",
    130840: "Date F02 first reported (dementia in other diseases classified elsewhere)",
    130842: "Date F03 first reported (unspecified dementia)",
    131036: "Date G30 first reported (alzheimer's disease)",
}
_FIELD_OF_TITLE = {plain(title): str(field) for field, title in _TITLES.items()}

# The one title above that is shared. The cholesterol eaten in a day differs by a final space, and by its instances.
BLOOD_CHOLESTEROL, DIETARY_CHOLESTEROL = "30690", "26037"
LAST_INSTANCE_OF_BLOOD = 1


def field_of(title: str) -> str:
    """Return the number of the field with a title, or the title's letters and digits if it is not known."""
    field = _FIELD_OF_TITLE.get(plain(title), plain(title))
    return DIETARY_CHOLESTEROL if field == BLOOD_CHOLESTEROL and title.endswith(" ") else field
