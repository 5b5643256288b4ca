"""Who a person is, when they were seen and what was concluded."""

from cohortex.dictionary.variable import Variable

FOLLOW_UP_VARIABLES = (
    *("years_to_event", "event"),
    *("dementia_date", "alzheimers_date", "death_date", "lost_to_follow_up_date"),
)
"""What is known only once a person has been followed."""

VARIABLES = [
    Variable("participant_id", "The person's identifier within the cohort", kind="identifier", table="participants"),
    Variable(
        "sex",
        "Sex",
        kind="category",
        table="participants",
        categories=("female", "male"),
        spellings={"f": "female", "m": "male", "woman": "female", "man": "male", "女": "female", "男": "male"},
    ),
    Variable(
        "birth_date", "Date of birth; mid-month or mid-year where no more is known", kind="date", table="participants"
    ),
    Variable("education_years", "Education", (0, 36), "years", table="participants"),
    Variable(
        "handedness",
        "Handedness",
        kind="category",
        table="participants",
        categories=("right", "left", "both"),
        spellings={"r": "right", "l": "left", "ambidextrous": "both"},
    ),
    Variable(
        "apoe_genotype",
        "APOE genotype",
        kind="category",
        table="participants",
        categories=("2/2", "2/3", "2/4", "3/3", "3/4", "4/4"),
        spellings={
            f"{prefix}{first}{mark}{prefix}{second}": "/".join(sorted((first, second)))
            for first in "234"
            for second in "234"
            for prefix in ("", "e", "ε")
            for mark in ("", "/", "-", "_", " ")
        },
    ),
    Variable("apoe4_count", "APOE e4 alleles", (0, 2), kind="integer", table="participants"),
    Variable("apoe4_carrier", "APOE e4 carrier", kind="boolean", table="participants"),
    Variable("dementia_date", "First record of dementia of any cause", kind="date", table="participants"),
    Variable("alzheimers_date", "First record of Alzheimer's disease", kind="date", table="participants"),
    Variable("death_date", "Date of death", kind="date", table="participants"),
    Variable(
        "lost_to_follow_up_date", "Date when follow-up ended for another reason", kind="date", table="participants"
    ),
    Variable(
        "years_to_event",
        "Time from the first visit to dementia, death or the end of follow-up",
        (0, 100),
        "years",
        table="participants",
    ),
    Variable(
        "event",
        "What ended follow-up",
        kind="category",
        table="participants",
        categories=("none", "dementia", "death"),
        spellings={"0": "none", "1": "dementia", "2": "death", "censored": "none"}
        | {"no": "none", "false": "none", "yes": "dementia", "true": "dementia"},
    ),
    Variable("visit_id", "The visit's identifier within the person", kind="identifier"),
    Variable("date", "Date of the visit", kind="date"),
    Variable("age", "Age", (0, 120), "years"),
    Variable("follow_up_years", "Time since the person's first visit, for a cohort without dates", (0, 80), "years"),
    Variable("site", "Centre or scanner", kind="identifier"),
    Variable(
        "diagnosis",
        "Cognitive stage",
        kind="category",
        categories=("unimpaired", "impaired_not_mci", "mci", "dementia"),
        spellings={"cn": "unimpaired", "normal": "unimpaired", "impaired not mci": "impaired_not_mci"},
    ),
    Variable(
        "cause",
        "Primary cause of the impairment",
        kind="category",
        categories=("ad", "other_degenerative", "other"),
    ),
    Variable("scd", "Subjective cognitive decline", kind="boolean"),
    Variable("reports_dementia", "Reports dementia or cognitive impairment", kind="boolean"),
    Variable("amyloid_positive", "Amyloid positive", kind="boolean"),
    Variable("pet_date", "Date of the PET scan, stored as `date`", kind="date", table="pet"),
    Variable("tracer", "Amyloid tracer", kind="text", table="pet"),
    Variable("suvr", "Standardised uptake value ratio", (0.3, 5), table="pet"),
    Variable("centiloid", "Amyloid burden in centiloids", (-80, 350), table="pet"),
    Variable("pet_rule", "How the scan was judged positive, stored as `rule`", kind="text", table="pet"),
    Variable(
        "eye",
        "The eye photographed",
        kind="category",
        table="images",
        categories=("left", "right"),
        spellings={"l": "left", "os": "left", "r": "right", "od": "right"},
    ),
    Variable(
        "image_path", "The photograph's file, from the study folder; stored as `path`", kind="text", table="images"
    ),
]
