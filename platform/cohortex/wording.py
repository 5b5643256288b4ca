"""Small phrases that messages share."""

import difflib
from collections.abc import Iterable


def preview(names: Iterable[str], most: int = 5) -> str:
    """List a few names, and count the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def nearest(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    """Return the known names that look most like `name`, whatever their case."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    return [spellings[match] for match in difflib.get_close_matches(name.casefold(), spellings, most)]


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest name or, failing that, the choices."""
    choices = list(known)
    if matches := nearest(name, choices, 1):
        return f"Did you mean '{matches[0]}'?"
    return f"Choose from: {preview(choices, 14)}." if choices else "There are none to choose from."


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
