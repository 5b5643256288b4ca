"""Keep single people out of a saved model, and look in it for what it should not hold."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl

from cohortex.presentation.formatting import FEWEST_PEOPLE

_FEWEST_DISTINCT = 30
# Thresholds learnt from a column meet some of its values by chance. A copy of the column has nearly all of them.
_NEARLY_ALL = 0.85
_SHORTEST_TELLING_ID = 6
_ROUND_DIGITS = 3


def rounded_range(least: float, greatest: float) -> tuple[float, float]:
    """Widen the range of some people's values to round numbers, so that its ends are nobody's own.

    The step is a quarter of the range's power of ten: 2.5 for ages from 58 to 93, which become 57.5 to 95.
    """
    if least == greatest:
        return least, greatest
    step = Decimal(10) ** math.floor(math.log10(greatest - least)) / 4
    # In decimal arithmetic, so that a round number is left as it is.
    low, high = (Decimal(repr(float(end))) / step for end in (least, greatest))
    widened = float(math.floor(low) * step), float(math.ceil(high) * step)
    # Widening can reach the next power of ten, which has a longer step.
    return widened if widened == (least, greatest) else rounded_range(*widened)


def saved_bytes(folder: Path) -> bytes:
    return b"".join(path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())


def holds_ids(saved: bytes, ids: Iterable[str]) -> bool:
    """Ids that are short, or mere numbers, would be found by chance and are not sought."""
    return any(each.encode() in saved for each in ids if len(each) >= _SHORTEST_TELLING_ID and not each.isdigit())


def copied_columns(saved: bytes, rows: pl.DataFrame) -> list[str]:
    """Name the inputs whose training values are in a model as they are. Transformed copies are not found."""
    written = set(re.findall(rb"\d+\.\d+", saved)) if len(saved) < 1 << 26 else set()
    copied = []
    for column in rows.select(pl.col(pl.Float64))[:, :5]:
        values = column.drop_nulls().unique().sort().head(200).to_numpy()
        if len(values) < _FEWEST_DISTINCT:
            continue
        found = max(
            sum(value.tobytes() in saved for value in values),
            sum(value.tobytes() in saved for value in values.astype(np.float32)),
            sum(repr(abs(float(value))).encode() in written for value in values),
        )
        copied += [column.name] if found >= _NEARLY_ALL * len(values) else []
    return copied


def kept_extremes(saved: bytes, rows: pl.DataFrame) -> list[str]:
    """Name the inputs whose least or greatest training value is in a model, as scikit-learn's MinMaxScaler keeps it.

    A round value, or one that several people have, is nobody's own and is not sought.
    """
    return [
        column.name
        for column in rows.select(pl.col(pl.Float64))
        if any(value.tobytes() in saved or _is_written(value, saved) for value in _own_extremes(column))
    ]


def _own_extremes(column: pl.Series) -> list[np.float64]:
    values = column.drop_nulls().to_numpy()
    if not len(values):
        return []
    extremes = values.min(), values.max()
    round_values = [*rounded_range(*extremes), *(float(f"{value:.{_ROUND_DIGITS}g}") for value in extremes)]
    return [value for value in extremes if value not in round_values and (values == value).sum() < FEWEST_PEOPLE]


def _is_written(value: float, saved: bytes) -> bool:
    text = repr(float(value)).encode()
    return text in saved and re.search(rb"(?<![\d.])" + re.escape(text) + rb"(?!\d)", saved) is not None
