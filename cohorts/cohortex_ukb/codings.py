"""The Showcase's codings. An export holds either the codes or their labels, in numeric and date columns too."""

import calendar
from collections.abc import Mapping

from cohortex import MissingCodes

Coding = Mapping[int, str]

NO_ANSWER: Coding = {-1: "Do not know", -3: "Prefer not to answer"}
ABANDONED: Coding = {-1: "Abandoned"}
NOT_CALCULABLE: Coding = {-1: "Not calculable due to unclean data"}
TEST_UNFINISHED: Coding = {0: "Test not completed"}
TRAIL_UNFINISHED: Coding = {0: "Trail not completed"}
DEAF: Coding = {99: "I am completely deaf"}
NO_SCHOOL: Coding = {-2: "Never went to school"}

NO_YES: Coding = {0: "No", 1: "Yes"}
SEX: Coding = {0: "Female", 1: "Male"}
MONTHS: Coding = dict(enumerate(calendar.month_name[1:], 1))
HANDEDNESS: Coding = {1: "Right-handed", 2: "Left-handed", 3: "Use both right and left hands equally"}
SMOKING: Coding = {0: "Never", 1: "Previous", 2: "Current"}
HEALTH: Coding = {1: "Excellent", 2: "Good", 3: "Fair", 4: "Poor"}
FALLS: Coding = {1: "No falls", 2: "Only one fall", 3: "More than one fall"}
RECALL: Coding = {
    0: "Instruction not recalled, either skipped or incorrect",
    1: "Correct recall on first attempt",
    2: "Correct recall on second attempt",
}
ALCOHOL: Coding = {
    1: "Daily or almost daily",
    2: "Three or four times a week",
    3: "Once or twice a week",
    4: "One to three times a month",
    5: "Special occasions only",
    6: "Never",
}
QUALIFICATIONS: Coding = {
    1: "College or University degree",
    2: "A levels/AS levels or equivalent",
    3: "O levels/GCSEs or equivalent",
    4: "CSEs or equivalent",
    5: "NVQ or HND or HNC or equivalent",
    6: "Other professional qualifications eg: nursing, teaching",
    -7: "None of the above",
}
ILLNESSES: Coding = {
    1065: "hypertension",
    1072: "essential hypertension",
    1074: "angina",
    1075: "heart attack/myocardial infarction",
    1081: "stroke",
    1082: "transient ischaemic attack (tia)",
    1086: "subarachnoid haemorrhage",
    1192: "renal/kidney failure",
    1193: "renal failure requiring dialysis",
    1194: "renal failure not requiring dialysis",
    1220: "diabetes",
    1222: "type 1 diabetes",
    1223: "type 2 diabetes",
    1263: "dementia/alzheimers/cognitive impairment",
    1286: "depression",
    1473: "high cholesterol",
    1491: "brain haemorrhage",
    1583: "ischaemic stroke",
}
VASCULAR: Coding = {1: "Heart attack", 2: "Angina", 3: "Stroke", 4: "High blood pressure", -7: "None of the above"}
# The first of two questions that share a field. An answer to the second says nothing of dementia.
ILLNESSES_OF_A_PARENT: Coding = {
    1: "Heart disease",
    2: "Stroke",
    6: "Chronic bronchitis/emphysema",
    8: "High blood pressure",
    9: "Diabetes",
    10: "Alzheimer's disease/dementia",
    -17: "None of the above (group 1)",
}
CENTRES: Coding = {
    10003: "Stockport (pilot)",
    **dict(enumerate(("Manchester", "Oxford", "Cardiff", "Glasgow", "Edinburgh", "Stoke", "Reading"), 11001)),
    **dict(enumerate(("Bury", "Newcastle", "Leeds", "Bristol", "Barts", "Nottingham", "Sheffield"), 11008)),
    **dict(enumerate(("Liverpool", "Middlesborough", "Hounslow"), 11016)),
    **dict(enumerate(("Croydon", "Birmingham", "Swansea", "Wrexham", "Cheadle (revisit)"), 11020)),
    **dict(enumerate((f"{town} (imaging)" for town in ("Cheadle", "Reading", "Newcastle", "Bristol")), 11025)),
}

FALSE_DATES = ("1900-01-01", "1901-01-01", "1902-02-02", "1903-03-03", "1909-09-09", "2037-07-07")
FALSE_DATE_LABEL = r"(?i)^\s*(date is unknown|code has )"


def spellings(*codings: Coding) -> tuple[str, ...]:
    """Return every code and label, for a column's `missing`."""
    return tuple(text for coding in codings for code, label in coding.items() for text in (str(code), label))


def meaning(coding: Coding, *values: object) -> dict[str, object]:
    """Give each code and its label the value in the same place, for a column's `codes`."""
    pairs = zip(coding.items(), values, strict=True)
    return {text: value for (code, label), value in pairs for text in (str(code), label)}


def _header_of(*fields: int) -> str:
    """Return a regular expression for the columns of some fields, in any header dialect but titles."""
    return rf"(\D*|\w+_f)({'|'.join(map(str, fields))})(\D.*)?"


MISSING_CODES = MissingCodes(
    # -121 and -818 are the same two answers in the online questionnaires.
    (*NO_ANSWER, -121, -818, *NO_ANSWER.values(), *FALSE_DATES),
    by_column={
        # The Townsend index, in which -1 and -3 are values.
        _header_of(189, 22189): (),
        _header_of(400): spellings(TEST_UNFINISHED),
        _header_of(6350): spellings(TRAIL_UNFINISHED),
    },
    # Such as -7 for none of the above, and -10 for less than one.
    answers=(-2, -7, -10, -11, -13, -17, -21, -23, -27),
)
