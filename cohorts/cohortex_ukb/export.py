"""Read one export, in one pass, as a part for the people and a part for each instance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from cohortex import Column, Reader, Records, Table, Variable, findings, thread_map
from cohortex_ukb import codings
from cohortex_ukb.dialects import Fields
from cohortex_ukb.fields import FIELDS
from cohortex_ukb.rules import ANSWER_RULES, RULES, Rule, listed

PERSON = "participant_id"
Parts = dict[int | None, Records]
"""By instance. The person's own variables are under None, in a part that has every row of the file."""

_MARK = "__"


def input_prefix(variable: str, number: int) -> str:
    """Return how the names of the working columns begin that hold one input of a variable's rule."""
    return f"{variable}{_MARK}{number}_"


@dataclass
class _Plan:
    """The columns to read for the people, or for one instance, and the variables that they give."""

    mapping: dict[Any, list[Column]] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    own: dict[Any, Variable] = field(default_factory=dict)
    """The keys of `mapping` that come from the user's lines, each with its variable."""
    conditions: dict[str, list[list[str]]] = field(default_factory=dict)
    """For a condition spread over arrays, the names under which they are held, in a group for each instance."""

    def add(self, variable: Variable, groups: list[list[Column]], *, is_own: bool) -> None:
        """Read a variable from the first group of columns with a value. Only a condition has several a group."""
        keyed: dict[Any, list[Column]] = {}
        if any(len(group) > 1 for group in groups):
            for number, group in enumerate(groups):
                held_as = [f"{input_prefix(variable.name, number)}{array}" for array in range(len(group))]
                keyed |= {replace(variable, name=name): [way] for name, way in zip(held_as, group, strict=True)}
                self.conditions.setdefault(variable.name, []).append(held_as)
        elif groups:
            keyed[variable.name] = [way for (way,) in groups]
        self.mapping |= keyed
        self.columns += [names[0] for group in groups for way in group for names in way.inputs]
        if is_own:
            self.own |= dict.fromkeys(keyed, variable)


@dataclass(frozen=True)
class Export:
    """One file of fields, with its eid column as `key`. A newer export has a higher `priority`."""

    table: Table
    fields: Fields
    key: Column
    priority: int = 0

    def read(self, own: Mapping[str, Sequence[Column]], reader: Reader) -> Parts:
        """Read the built-in fields, the inputs of the rules, and whichever of the user's `own` lines name fields."""
        plans = {instance: self._plan(instance, own, reader.dictionary) for instance in (None, *self.fields.instances)}
        plans = {instance: plan for instance, plan in plans.items() if plan.columns or instance is None}
        tables = dict(zip(plans, self.table.split(self.key, [plan.columns for plan in plans.values()]), strict=True))
        for instance, plan in plans.items():
            for key, variable in plan.own.items():
                ways = plan.mapping[key]
                plan.mapping[key] = [
                    codings.MISSING_CODES.added_to(way, variable, tables[instance], reader.note) for way in ways
                ]

        def typed(instance: int | None) -> Records:
            plan = plans[instance]
            # Popped, so that a part's text is freed once it is typed.
            records = tables.pop(instance).records({PERSON: self.key, **plan.mapping}, priority=self.priority)
            records = _with_conditions(_choices_checked(records, plan.choices), plan.conditions)
            return _reported_once(records, is_first=instance is None)

        # Polars works on one column with one core.
        return dict(zip(plans, thread_map(typed, plans), strict=True))

    def _plan(
        self, instance: int | None, own: Mapping[str, Sequence[Column]], dictionary: Mapping[str, Variable]
    ) -> _Plan:
        """Plan the reading of one instance, or of the people's own variables if `instance` is None."""

        def belongs(name: str) -> bool:
            return (dictionary[name].table == "participants") == (instance is None)

        plan = _Plan()
        instances = self.fields.instances[::-1] if instance is None else [instance]
        for name, ways in ({name: [way] for name, way in FIELDS.items()} | dict(own)).items():
            if belongs(name):
                groups = [
                    group for way in ways for group in self._columns_by_instance(way, dictionary[name], instances)
                ]
                plan.add(dictionary[name], groups, is_own=name in own)
        for name, rule in RULES.items():
            if belongs(name) and name not in own:
                self._add_rule_inputs(plan, dictionary[name], rule, instance)
        if instance is not None:
            for name, rule in ANSWER_RULES.items():
                self._add_rule_inputs(plan, Variable(name, ""), rule, instance)
        return plan

    def _add_rule_inputs(self, plan: _Plan, variable: Variable, rule: Rule, instance: int | None) -> None:
        """Plan to read each column that a variable's rule takes, under a name that begins with `input_prefix`."""
        for number, wanted in enumerate(rule.inputs):
            for place, source in self.fields.find(wanted.way.column[0], instance).items():
                held_as = f"{input_prefix(variable.name, number)}{place.instance}_{place.array}"
                held = replace(wanted.variable or variable, name=held_as)
                plan.mapping[held] = [wanted.way.model_copy(update={"column": (source,)})]
                plan.columns.append(source)
                if wanted.choices:
                    plan.choices[held_as] = wanted.choices

    def _columns_by_instance(self, way: Column, variable: Variable, instances: Sequence[int]) -> list[list[Column]]:
        """Return a field's columns in each instance that has them. Only a condition may draw on several arrays."""
        if way.value is not None:
            return [[way]]
        if variable.kind == "boolean":
            groups = [self.fields.each_array(way, instance) for instance in instances]
            return [arrays for arrays in groups if arrays]
        columns = [self.fields.bind(way, instance) for instance in instances]
        return [[column] for column in columns if column]


def _with_conditions(records: Records, conditions: Mapping[str, list[list[str]]]) -> Records:
    """Make a condition true if any of a field's arrays says so, as ukbconv gives each answer a column."""
    for name, groups in conditions.items():
        records = records.derive(name, pl.coalesce(pl.max_horizontal(arrays) for arrays in groups))
        records = records.drop(*(held_as for arrays in groups for held_as in arrays))
    return records


def _choices_checked(records: Records, choices: Mapping[str, tuple[str, ...]]) -> Records:
    """Add a finding for each cell that lists an answer which its field does not have."""
    found = [records.findings]
    for name, allowed in choices.items():
        is_known = pl.element().str.strip_chars().is_in(["", *(text.lower() for text in allowed)])
        answers = records.frame.select(pl.col(name).unique())
        strange = answers.filter(~listed(pl.col(name)).list.eval(is_known).list.all())[name]
        if not strange.is_empty():
            rows = records.frame.filter(pl.col(name).is_in(strange.implode()))
            found.append(findings(rows, "unknown code", variable=name, value=name))
    return replace(records, findings=pl.concat(found))


def _reported_once(records: Records, *, is_first: bool) -> Records:
    """Name findings after their variables, and leave what concerns a whole row to the first part."""
    is_false_date = (pl.col("reason") == "not a date") & pl.col("value").str.contains(codings.FALSE_DATE_LABEL)
    found = records.findings.remove(is_false_date).with_columns(pl.col("variable").str.replace(rf"{_MARK}\d.*", ""))
    if is_first:
        return replace(records, findings=found.unique(maintain_order=True))
    found = found.filter(pl.col("variable") != PERSON).unique(maintain_order=True)
    return replace(records, frame=records.frame.drop_nulls(PERSON), findings=found)
