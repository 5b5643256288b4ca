"""Write a drafted cohort as TOML."""

import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from cohortex.drafting.lines import DraftedColumns, Line
from cohortex.settings import relative_name

_WIDTH = 118


def table_text(name: str, settings: Mapping[str, Any], folder: Path, *, is_item: bool = False) -> Iterator[str]:
    """Give the lines of a table of settings, and then those of its drafted columns and of its lists of tables."""
    yield f"[[{name}]]" if is_item else f"[{name}]"
    below: list[str] = []
    for key, value in settings.items():
        if isinstance(value, DraftedColumns):
            below += ["", f"[{name}.{key}]", *_columns(value)]
        elif isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
            below += [line for item in value for line in ("", *table_text(f"{name}.{key}", item, folder, is_item=True))]
        elif value is not None:
            yield f"{key} = {_inline(_from_study(value, folder))}"
    yield from below


def _columns(draft: DraftedColumns) -> Iterator[str]:
    for line in draft.sure.values():
        yield _assignment(line) + (f"  # {line.note}" if line.note else "")
    for line in draft.lines:
        if line.doubt:
            yield ""
            yield from _comment(f"Check {line.doubt}.")
            yield f"# {_assignment(line)}"
    if draft.withheld:
        yield ""
        yield from _comment("These would be read for their names alone. Delete a line when you map its variable.")
        yield from (f"{variable} = []" for variable in draft.withheld)
    if draft.remarks:
        yield ""
    for remark in draft.remarks:
        yield from _comment(remark)


def _assignment(line: Line) -> str:
    given = line.way.model_dump(exclude_defaults=True)
    if line.way.column:
        given["column"] = line.way.column[0]
    return f"{line.variable} = {_inline(given['column'] if given.keys() == {'column'} else given)}"


def _inline(value: Any) -> str:
    """Write a value on one line, whatever characters it holds."""
    if isinstance(value, Mapping):
        return (
            "{ " + ", ".join(f"{tomlkit.key(key).as_string()} = {_inline(item)}" for key, item in value.items()) + " }"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    # Patterns and expressions are easier to read without escapes.
    is_literal = isinstance(value, str) and value.isprintable() and "'" not in value and bool({"\\", '"'} & set(value))
    return (tomlkit.string(value, literal=True) if is_literal else tomlkit.item(value)).as_string()


def _comment(text: str) -> list[str]:
    """A header may hold a line break or a control character, which would end a comment or spoil the file."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH)]


def _from_study(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        paths = [_from_study(item, folder) for item in value]
        return paths[0] if len(paths) == 1 else paths
    return relative_name(value, folder) if isinstance(value, Path) else value
