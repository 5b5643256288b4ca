"""A hint names the right variable or none."""

import pytest

from cohortex import Header
from cohortex.dictionary import BUILT_IN
from cohortex.dictionary.synonyms import SYNONYMS
from cohortex.tables.hints import Hints
from cohortex.wording import nearest

HINTS = Hints(BUILT_IN.values())


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("Visit Date", "date"),
        ("Date of birth", "birth_date"),
        ("MMSE total score", "mmse"),
        ("Years of education", "education_years"),
        ("RightHippocampusVol", "volume_hippocampus_rh"),
        ("Age (months)", 'age, with unit = "months"'),
        ("Total cholesterol [mg/dl]", 'cholesterol_mmol_l, with unit = "mg/dL"'),
        ("weight_lbs", 'weight_kg, with unit = "lb"'),
        ("Height (cm)", "height_cm"),
    ],
)
def test_columns_that_are_recognised(column, expected):
    assert str(HINTS.for_column(column, Header([column]))) == expected


WITHOUT_A_HINT = [
    *("Smoker", "Informant age", "Age of onset", "HDL cholesterol", "Education", "CERAD score", "Brain weight", "SES"),
    *("L_insula_surfavg", "lh_insula_area", "Hippocampus volume", "MMSE date", "MMSE %", "Interval from last MMSE"),
    *("APOE4", "Trails C", "mmse1", "mmse2", "cesd_9", "cesd_10", "moca___1", "Age (father)", "Total"),
]


@pytest.mark.parametrize("column", WITHOUT_A_HINT)
def test_columns_that_only_look_like_a_variable(column):
    assert HINTS.for_column(column, Header(WITHOUT_A_HINT)) is None


def test_each_name_and_synonym_leads_to_its_own_variable():
    for variable in BUILT_IN:
        for name in (variable, *SYNONYMS.get(variable, ())):
            assert HINTS.for_column(name, Header([name])).variable == variable
    assert set(SYNONYMS) <= set(BUILT_IN)


@pytest.mark.parametrize(
    ("name", "other"),
    [("Left-Amygdala", "Right-Amygdala"), ("lh_insula_area", "lh_insula_volume"), ("Visit date", "birth_date")],
)
def test_the_nearest_name_is_never_of_another_side_or_measure(name, other):
    assert nearest(name, [other]) == []
    assert nearest(name, [other, name[:-1]]) == [name[:-1]]
