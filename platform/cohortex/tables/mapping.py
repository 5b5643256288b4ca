"""Check a mapping against the dictionary, before any file is opened."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from cohortex.dictionary import BUILT_IN, Dictionary, Variable
from cohortex.settings import OneOrMore
from cohortex.tables import codes
from cohortex.tables.column import Column
from cohortex.wording import suggestion

_UNIT_WORDS = {
    word: unit
    for unit, words in {
        "years": "year yrs yr y",
        "months": "month mo",
        "days": "day d",
        "hours": "hour h",
        "min": "minute minutes mins",
        "s": "second seconds sec secs",
        "in": "inch inches",
        "lb": "lbs pound pounds",
        "m": "meter meters metre metres",
    }.items()
    for word in words.split()
}


def unit_factor(unit: str | None, variable: Variable) -> float:
    """Return what one `unit` is worth in the variable's own."""
    if unit is None:
        return 1.0
    if (known := known_unit(unit, variable)) is None:
        raise ValueError(
            f"{variable.name} cannot be read from '{unit}'. Its units: {', '.join(variable.units) or 'none'}."
        )
    return variable.units[known]


def known_unit(unit: str, variable: Variable) -> str | None:
    """Return the variable's spelling of a unit, or None if it cannot be read from that unit."""

    def spelt(name: str) -> str:
        bare = re.sub(r"[\s^]", "", unicodedata.normalize("NFKC", name).casefold())
        return _UNIT_WORDS.get(bare, bare)

    return next((name for name in variable.units if spelt(name) == spelt(unit)), None)


def check_column(way: Column, variable: Variable) -> None:
    """Refuse a mapping that could not work on any file."""
    if variable.formula:
        raise ValueError(f"{variable.name} is derived by its formula, so no column can be mapped to it.")
    unit_factor(way.unit, variable)
    if way.row_number and variable.name != "participant_id":
        raise ValueError(f"{variable.name} cannot be the row's number. Only participant_id can.")
    for value in [*way.codes.values(), *([] if way.value is None else [way.value])]:
        if codes.typed(value, variable) is None:
            raise ValueError(f"{variable.name} cannot be '{value}'. It takes {variable.allowed or 'numbers'}.")


def _from_name(given: Any) -> Any:
    return {"column": given} if isinstance(given, str) else given


def _fit_the_dictionary(columns: dict[str, tuple[Column, ...]], info: ValidationInfo) -> dict[str, tuple[Column, ...]]:
    dictionary: Dictionary = (info.context or {}).get("dictionary", BUILT_IN)
    problems = []
    for name, ways in columns.items():
        if name not in dictionary:
            own = f"A variable of your own needs a [variables.{name}] table."
            problems.append(f"unknown variable '{name}'. {suggestion(name, dictionary)} {own}")
            continue
        try:
            for way in ways:
                check_column(way, dictionary[name])
        except ValueError as error:
            problems.append(str(error))
    if problems:
        raise ValueError(" ".join(problems))
    return columns


Columns = Annotated[
    dict[str, OneOrMore[Annotated[Column, BeforeValidator(_from_name)]]], AfterValidator(_fit_the_dictionary)
]
"""The setting `columns`: for each variable, one or more ways to get it. In each row the first with a value is used."""
