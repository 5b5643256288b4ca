"""Write reference.md from the code: `python docs/generate_reference.py`. A test fails if it is out of date."""

import ast
import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from cohortex import BRAIN_FEATURES, Adapter, Column, Evaluation, Sample, Scorer, Variable
from cohortex.cli import main
from cohortex.dictionary import BUILT_IN
from cohortex.pipeline.schemas import table_schemas
from cohortex.plugins import Registry
from cohortex.study.entries import Compute, Coverage, ModelSettings, TopLevel, VariableEntry
from cohortex.testing import ADAPTER_RULES, ANALYSIS_RULES, SCORER_RULES

PAGE = Path(__file__).with_name("reference.md")


def reference() -> str:
    registry = Registry()
    parts = [_study_file(registry), _commands(registry), _tables(registry), _variables(), _rules()]
    return "\n".join(
        [
            "# Reference\n\nGenerated from the code by `docs/generate_reference.py`.\n",
            *(line for part in parts for line in part),
        ]
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    lines = [header, ["---"] * len(header), *rows]
    yield "".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def _settings(title: str, *kinds: type[BaseModel], beyond: type[BaseModel] | None = None) -> Iterator[str]:
    def default(kind: type[BaseModel], name: str) -> str:
        field = kind.model_fields[name]
        value = None if field.is_required() else to_jsonable_python(field.get_default(call_default_factory=True))
        is_empty = value is None or (
            isinstance(value, list | dict) and not any(value.values() if isinstance(value, dict) else value)
        )
        return "required" if field.is_required() else "" if is_empty else f"`{json.dumps(value)}`"

    rows = [
        (f"`{name}`", default(kind, name), _meanings(kind)[name])
        for kind in kinds
        for name in kind.model_fields
        if not (beyond and name in beyond.model_fields and default(beyond, name) == default(kind, name))
    ]
    if rows:
        yield f"### {title}\n"
        yield from _table(("Key", "Default", "Meaning"), rows)


def _meanings(kind: type[BaseModel]) -> dict[str, str]:
    """Read the docstring under each field. Every setting needs one."""
    found = {}
    for base in reversed([base for base in kind.__mro__ if base.__module__.startswith("cohortex")]):
        (definition,) = ast.parse(inspect.getsource(base)).body
        for field, text in pairwise(getattr(definition, "body", [])):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr) and isinstance(text.value, ast.Constant):
                found[ast.unparse(field.target)] = str(text.value.value)
    return found


def _study_file(registry: Registry) -> Iterator[str]:
    yield "## The study file\n"
    yield from _settings("Top level", TopLevel)
    yield from _settings("Compute", Compute)
    yield from _settings("Your own variables", VariableEntry)
    yield from _settings("Cohorts", Adapter)
    for name, adapter in sorted(registry.adapters.items()):
        yield from _settings(f"Adapter `{name}`", adapter, beyond=Adapter)
    yield from _settings("A column's mapping", Column)
    yield from _settings("Models", ModelSettings, Scorer)
    for name, scorer in sorted(registry.scorers.items()):
        yield from _settings(f"Scorer `{name}`", scorer, beyond=Scorer)
    yield from _settings("Samples", Sample)
    yield from _settings("Evaluations", Coverage, Evaluation)
    analyses = sorted(registry.analyses.values(), key=lambda analysis: analysis.order)
    yield "### Analyses\n\nTheir keys go into an `[evaluations.NAME]` table too.\n"
    yield from _table(("Name", "What it gives"), ((f"`{each.name}`", each.__doc__ or "") for each in analyses))
    for analysis in analyses:
        yield from _settings(f"Analysis `{analysis.name}`", analysis)


def _commands(registry: Registry) -> Iterator[str]:
    yield "## Commands\n"
    for name, command in sorted({**registry.commands, **main.commands}.items()):
        context = click.Context(command, info_name=f"cohortex {name}", terminal_width=110)
        # Click keeps the help option that a command first made, so it is made here as in real use.
        context.help_option_names = main.context_settings["help_option_names"]
        yield f"```text\n{command.get_help(context)}\n```\n"


def _tables(registry: Registry) -> Iterator[str]:
    yield "## Tables\n\nThe first five also have a column for each of their [variables](#variables).\n"
    keys = ("participant_id", "visit_id", "scan_id", "date", "age")
    columns = {
        name: [column for column in schema if column not in BUILT_IN or column in keys]
        for name, schema in table_schemas(BUILT_IN, registry.analyses.values()).items()
    }
    yield from _table(
        ("Table", "Columns"),
        ((f"`{name}`", ", ".join(f"`{column}`" for column in listed)) for name, listed in columns.items()),
    )


def _variables() -> Iterator[str]:
    def row(variable: Variable) -> list[str]:
        others = [unit for unit in variable.units if unit != variable.unit]
        values = (variable.allowed or variable.kind) + (f" (also from {', '.join(others)})" if others else "")
        return [
            f"`{variable.name}`",
            variable.table,
            variable.meaning,
            values,
            variable.outcome.family if variable.outcome else "",
        ]

    yield "## Variables\n\nThose with a family are default outcomes. Two brain features stand for the 155.\n"
    shown = [
        each
        for name, each in BUILT_IN.items()
        if name not in BRAIN_FEATURES or name in ("thickness_entorhinal_lh", "volume_hippocampus_lh")
    ]
    yield from _table(("Name", "Table", "Meaning", "Values", "Family"), map(row, shown))


def _rules() -> Iterator[str]:
    yield "## Conformance rules\n"
    rules = [
        (kind, f"`{name}`", rule.__doc__ or "")
        for kind, listed in (("adapter", ADAPTER_RULES), ("scorer", SCORER_RULES), ("analysis", ANALYSIS_RULES))
        for name, rule in listed.items()
    ]
    yield from _table(("For", "Rule", "Meaning"), rules)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
