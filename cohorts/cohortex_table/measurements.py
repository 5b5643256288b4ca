"""Keep the measures of two methods out of one scan."""

from collections.abc import Sequence
from itertools import product

import polars as pl

from cohortex import BRAIN_FEATURES, Records, SourceError

_SCAN_KEYS = ("participant_id", "visit_id", "date", "scan_date", "scan_id")


def require_one_method_a_scan(parts: Sequence[Records]) -> None:
    """Refuse files that would merge into scans with both SynthSeg's and another's measures, or with two atlases."""
    scans = [_with_features(part.frame) for part in parts if not set(BRAIN_FEATURES).isdisjoint(part.frame.columns)]
    synthseg = [frame for frame in scans if _states(frame, "pipeline", "synthseg")]
    others = [frame for frame in scans if not _states(frame, "pipeline", "synthseg")]
    desikan = [frame for frame in others if _states(frame, "atlas", "desikan")]
    dkt = [frame for frame in others if _states(frame, "atlas", "dkt")]
    for first, second in (*product(synthseg, others), *product(desikan, dkt)):
        keys = [name for name in _SCAN_KEYS if name in first and name in second]
        if first.join(second, on=keys, how="semi", nulls_equal=True).height:
            raise SourceError(
                f"{first['file'][0]} and {second['file'][0]} measure the same scans with different pipelines or "
                "atlases, whose numbers cannot be mixed. Leave one out, or make it a cohort of its own."
            )


def _with_features(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(pl.any_horizontal(pl.col(name).is_not_null() for name in BRAIN_FEATURES if name in frame))


def _states(frame: pl.DataFrame, name: str, value: str) -> bool:
    return name in frame and bool((frame[name] == value).all())
