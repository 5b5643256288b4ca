"""What the report says of the points themselves."""

from collections.abc import Sequence

import polars as pl

from cohortex import DataTable, Evidence, Note, Section, count_and_share, masked
from cohortex_caide.points import DEVELOPED_AT_AGES

OUTSIDE_AGES = "age_outside_{}_to_{}".format(*DEVELOPED_AT_AGES)

_ITEMS = {
    "age": "Aged 47 or over",
    "education": "Under 10 years of education",
    "sex": "Male",
    "systolic": "Systolic pressure over 140 mmHg",
    "bmi": "BMI over 30 kg/m\u00b2",
    "cholesterol": "Total cholesterol over 6.5 mmol/L",
    "inactivity": "Physically inactive",
    "apoe4": "APOE e4 carrier",
}


def points_section(evidence: Evidence, items: Sequence[str], *, is_imputed: bool) -> Section:
    cohorts = {name: people for name in evidence.cohorts if (people := evidence.people(name, "primary", ())).height}
    if not cohorts:
        return Section("Where the points come from", [])

    def flagged(flag: str) -> pl.Expr:
        return pl.col("flags").list.contains(flag)

    counted = {_ITEMS[item]: (pl.col(f"points_{item}") > 0) & ~flagged(f"{item}_imputed") for item in items}
    if is_imputed:
        counted |= {f"{item.capitalize()} imputed": flagged(f"{item}_imputed") for item in ("education", "inactivity")}
    counted["Outside the ages of {} to {}".format(*DEVELOPED_AT_AGES)] = flagged(OUTSIDE_AGES)
    rows = [["People", *(masked(people.height) for people in cohorts.values())]]
    rows += [
        [label, *(count_and_share(people.filter(holds).height, people.height) for people in cohorts.values())]
        for label, holds in counted.items()
    ]
    caption = "People who get points for each item, as measured."
    caution = (
        "The 20-year risks were estimated in Finns aged {} to {}, and do not apply at other ages. Age, sex and "
        "education are among the items, so a crude association with cognition is partly theirs."
    ).format(*DEVELOPED_AT_AGES)
    return Section(
        "Where the points come from", [DataTable("caide_items", ["", *cohorts], rows, caption), Note(caution)]
    )
