"""Keep out of reports the text that can name a participant: the names of files, and what was typed into a mapping.

The store and the terminal keep the exact words.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from cohortex.disclosure.control import Disclosure
from cohortex.settings import relative_name
from cohortex.tables.expression import Expression
from cohortex.tables.files import TABLE_SUFFIXES

_FILE = "[a file]"
_SUFFIXES = "|".join(map(re.escape, sorted({*TABLE_SUFFIXES, ".stats", ".raw", ".jpg", ".jpeg", ".png", ".dcm"})))
# For a file that an adapter names without having opened it.
_FILE_NAME = rf"(?i)[^\s(\[]+({_SUFFIXES})(\.gz)?\b"
_QUOTED = r"\B'[^']+'\B"
_ENTRIES = r"entry \d+(, \d+)*( and \d+ more)? of"
_COUNTED = re.compile(r"(?<![\w.-])(\d[\d,]*) (person|people|(?:participant|visit|scan|photograph|row|id)s?)\b")


def public_notes(summary: Mapping[str, Any], disclosure: Disclosure) -> list[str]:
    """Return the notes in a cohort's summary, each once, without names of files, quoted cells or exact counts."""
    notes = _without_files(summary["notes"], summary).str.replace_all(_QUOTED, "[a text]")
    # A list of a file's entries would give their number away.
    notes = notes.str.replace_all(_ENTRIES, "in")
    return list(dict.fromkeys(_with_rough_counts(note, disclosure) for note in notes))


def _with_rough_counts(sentence: str, disclosure: Disclosure) -> str:
    """Blur each count of people or of their rows. No audit knows whom a sentence counts, so none can be exact."""

    def blurred(found: re.Match[str]) -> str:
        count, noun = disclosure.count(int(found[1].replace(",", ""))), found[2]
        if count.is_exact:
            return found[0]
        plural = "people" if noun in ("person", "people") else noun.removesuffix("s") + "s"
        return f"{count} {plural}"

    return _COUNTED.sub(blurred, sentence)


def public_origins(
    origins: pl.DataFrame, summary: Mapping[str, Any], settings: Mapping[str, Any]
) -> dict[str, list[str]]:
    """Return the columns that each variable came from. A formula is given by its columns, since it may hold an id."""
    sources = origins["origin"]
    for formula in sorted(set(_formulas(settings)), key=len, reverse=True):
        columns = ", ".join(Expression(formula).names)
        sources = sources.str.replace_all(formula, f"a formula of {columns}", literal=True)
    # An origin is written "file: columns".
    sources = _without_files(sources, summary).str.replace(r"^.*?: ", "")
    listed = origins.with_columns(origin=sources).unique(maintain_order=True)
    return dict(listed.group_by("variable", maintain_order=True).agg("origin").rows())


def public_settings(settings: Any, paths: Collection[str]) -> Any:
    """Return stored settings without their `paths`, and with only the variables of each `columns` table."""
    if isinstance(settings, dict):
        return {
            key: list(value) if key == "columns" else public_settings(value, paths) for key, value in settings.items()
        }
    if isinstance(settings, list):
        return [public_settings(value, paths) for value in settings]
    return "[a path]" if settings in paths else settings


def paths_in(settings: Iterable[BaseModel], folder: Path) -> set[str]:
    """Return every path that some settings hold, as a manifest writes it."""
    values = (value for each in settings for _, value in _leaves(each.model_dump()))
    return {relative_name(value, folder) for value in values if isinstance(value, Path)}


def _formulas(settings: Mapping[str, Any]) -> Iterator[str]:
    return (value for key, value in _leaves(settings) if key == "expr" and value)


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Give each plain value in nested settings, with the key that it lies under."""
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            yield from _leaves(inner, inner_key)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _leaves(inner, key)
    else:
        yield key, value


def _without_files(texts: Sequence[str] | pl.Series, summary: Mapping[str, Any]) -> pl.Series:
    details = summary["details"]
    files = {*details["files_read"], *details.get("other_files", ())}
    # A bare word, such as a folder named "data", would also be found where it names nothing.
    names = [name for name in {*files, *(Path(file).name for file in files)} if re.search(r"\w\.\w|/", name)]
    cleaned = pl.Series(texts, dtype=pl.String)
    if names:
        cleaned = cleaned.str.replace_many(sorted(names, key=len, reverse=True), [_FILE], leftmost=True)
    return cleaned.str.replace_all(_FILE_NAME, _FILE)
