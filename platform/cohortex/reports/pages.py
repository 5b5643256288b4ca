"""The template environment, and how numbers are written."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import jinja2

from cohortex.evaluation.results import SMALLEST_COUNT


def is_small(count: int) -> bool:
    return 0 < count < SMALLEST_COUNT


def masked(count: int) -> str:
    return f"<{SMALLEST_COUNT}" if is_small(count) else f"{count:,}"


def total(count: int, parts: Iterable[int]) -> str:
    """Write a sum so that a masked part cannot be had from it by subtraction."""
    if count >= SMALLEST_COUNT and any(map(is_small, parts)):
        return f"about {max(round(count, -1), 10):,}"
    return masked(count)


def interval(row: Mapping[str, Any], digits: int = 2, value: str = "value") -> str:
    """Write an estimate with its interval."""
    if row[value] is None:
        return "not estimated"
    bounds = f" ({row['lower']:.{digits}f} to {row['upper']:.{digits}f})" if row["lower"] is not None else ""
    return f"{row[value]:.{digits}f}{bounds}".replace("-", "\u2212")


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(version=version("cohortex"), **context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cohortex.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"masked": masked, "total": total, "interval": interval}
    return environment
