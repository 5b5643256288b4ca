"""Look in a saved model for what it should not hold."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

_FEWEST_DISTINCT = 30
# Thresholds learnt from a column meet some of its values by chance. A copy of the column has nearly all of them.
_NEARLY_ALL = 0.85
_SHORTEST_TELLING_ID = 6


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
