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


def unit_factor(unit: str | None, variable: Variable) -> float:
    """Return what one `unit` is worth in the variable's own."""

    def spelt(name: str) -> str:
        return re.sub(r"[\s^]", "", unicodedata.normalize("NFKC", name).casefold())

    factors = {spelt(name): factor for name, factor in variable.units.items()}
    if unit is not None and spelt(unit) not in factors:
        raise ValueError(
            f"{variable.name} cannot be read from '{unit}'. Its units: {', '.join(variable.units) or 'none'}."
        )
    return 1.0 if unit is None else factors[spelt(unit)]


def check_column(way: Column, variable: Variable) -> None:
    """Refuse a mapping that could not work on any file."""
    unit_factor(way.unit, variable)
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
