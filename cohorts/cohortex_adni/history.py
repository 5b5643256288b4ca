"""Medical and family history, mood and the need for help, as risk scores use them."""

from cohortex import Column, Layout
from cohortex_adni.fields import MISSING, field

_UNKNOWN = 2


def _parents(table_name: str, mother: str, father: str) -> Layout:
    either = Column(expr=f"{mother} = 1 OR {father} = 1", valid=(0, 1), missing=(*MISSING, _UNKNOWN))
    return Layout(table_name, "", [mother, father], {"parental_dementia": either})


LAYOUTS = (
    Layout(
        "MODHACH",
        "",
        ["HMHYPERT", "HMSTROKE"],
        # The Hachinski scale gives a history of stroke two points.
        {"hypertension": field("HMHYPERT"), "stroke": field("HMSTROKE", codes={0: False, 1: True, 2: True})},
    ),
    Layout(
        "GDSCALE", "", ["GDTOTAL"], {"depressive_symptoms": Column(expr="GDTOTAL >= 5", valid=(0, 15), missing=MISSING)}
    ),
    Layout(
        "FAQ",
        "",
        ["FAQFINAN"],
        {"needs_help_money_or_medication": Column(expr="FAQFINAN >= 4", valid=(0, 5), missing=MISSING)},
    ),
    _parents("FHQ", "FHQMOM", "FHQDAD"),
    _parents("FAMHXPAR", "MOTHDEM", "FATHDEM"),
)
