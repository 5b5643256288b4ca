"""Shell completion of a study's names. It runs at each press of Tab, so it imports and validates nothing."""

import json
import tomllib
from pathlib import Path

import click


def complete_cohorts(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _names(context, "cohorts", start)


def complete_models(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _names(context, "models", start)


def _names(context: click.Context, section: str, start: str) -> list[str]:
    # The shell has not yet expanded a tilde on the line that is being completed.
    folder = Path(context.params.get("folder") or ".").expanduser()
    try:
        saved = (folder / "cohortex.toml").read_bytes()
        entries = tomllib.loads(saved.decode(json.detect_encoding(saved))).get(section)
    except (OSError, ValueError):
        return []
    return [name for name in entries if name.startswith(start)] if isinstance(entries, dict) else []
