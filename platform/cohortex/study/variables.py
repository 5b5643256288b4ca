"""Read the `[variables.NAME]` tables, and add the variables that the study's bundles bring."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from cohortex.dictionary import Dictionary, Variable
from cohortex.dictionary.schema import check_new_variable
from cohortex.dictionary.variable import Kind
from cohortex.scoring.card import Card
from cohortex.scoring.sample import check_names
from cohortex.study.entries import VariableEntry
from cohortex.study.validation import Validator
from cohortex.tables.expression import Expression
from cohortex.visits.derived import with_inputs
from cohortex.visits.formula import compile_formula

# The kinds that a formula's result can be declared to be. The first is taken where none is declared.
_KINDS_OF_RESULT: dict[type[pl.DataType], tuple[Kind, ...]] = {
    pl.Float64: ("number", "integer"),
    pl.Boolean: ("boolean",),
    pl.String: ("text", "category"),
    pl.Date: ("date",),
}


def read_variables(
    validator: Validator, entries: Mapping[str, VariableEntry], bundled: Mapping[str, Card]
) -> Dictionary:
    """Return the study's dictionary. `bundled` has the card of each model that comes from a bundle."""
    dictionary = validator.registry.variables
    for name, entry in entries.items():
        with validator.reporting(f"variables.{name}"):
            variable = _declared(name, entry)
            check_new_variable(variable, dictionary)
            dictionary = dictionary.extended([variable])
    for model, card in bundled.items():
        with validator.reporting(f"models.{model}"):
            for variable in (variable for variable in card.variables if variable.name not in dictionary):
                check_new_variable(variable, dictionary)
                dictionary = dictionary.extended([variable])

    dictionary = _with_checked_formulas(validator, dictionary, entries)
    for model, card in bundled.items():
        validator.report(f"models.{model}", card.disagreements(dictionary))
    return dictionary


def _declared(name: str, entry: VariableEntry) -> Variable:
    kind = entry.kind or ("category" if entry.formula and entry.categories else "number")
    if (kind == "category") != bool(entry.categories):
        raise ValueError('`categories` and kind = "category" go together')
    if entry.formula is not None:
        compile_formula(entry.formula)
        if entry.table != "visits":
            raise ValueError("a formula gives a column of visits, so leave out `table`")
    others = {key: value for key, value in entry if key not in ("meaning", "kind")}
    return Variable(name, entry.meaning or name, kind=kind, **others)


def _with_checked_formulas(
    validator: Validator, dictionary: Dictionary, entries: Mapping[str, VariableEntry]
) -> Dictionary:
    """Check each formula after those that it uses, and give its variable the kind of its result."""
    order = None
    with validator.reporting("variables"):
        order = with_inputs((name for name, variable in dictionary.items() if variable.formula), dictionary)
    if order is None:
        return dictionary.extended(replace(variable, formula=None) for variable in dictionary.values())

    for name in order:
        variable = dictionary.get(name)
        if variable and variable.formula:
            is_kind_stated = name not in entries or bool(entries[name].kind or entries[name].categories)
            with validator.reporting(f"variables.{name}"):
                kinds = _possible_kinds(variable.formula, dictionary)
                dictionary = dictionary.extended([_with_kind(variable, kinds, is_stated=is_kind_stated)])
    return dictionary


def _possible_kinds(formula: str, dictionary: Dictionary) -> tuple[Kind, ...]:
    """Check a formula against the dictionary, and return the kinds that its result can have."""
    expression = Expression(formula)
    schema = {name: variable.dtype for name, variable in dictionary.per_visit.items()}
    check_names(expression, schema, dictionary)
    empty = pl.Schema({name: schema[name] for name in expression.names}).to_frame()
    try:
        # The formula as written shows mismatched types, which the compiled one may cast away.
        empty.select(expression.expr)
        result = empty.select(compile_formula(formula).expr).dtypes[0]
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"`{formula}` cannot be computed: {str(error).splitlines()[0]}") from None
    kinds = _KINDS_OF_RESULT.get(pl.Float64 if result.is_numeric() else result.base_type())
    if kinds is None:
        raise ValueError(f"`{formula}` must give a number, a condition, text or a date")
    return kinds


def _with_kind(variable: Variable, kinds: tuple[Kind, ...], *, is_stated: bool) -> Variable:
    if is_stated and variable.kind not in kinds:
        raise ValueError(f'its formula gives kind = "{kinds[0]}", and not "{variable.kind}"')
    typed = variable if is_stated else replace(variable, kind=kinds[0])
    if typed.plausible and not typed.is_numeric:
        raise ValueError("its formula gives no number, so leave out `plausible`")
    return typed
