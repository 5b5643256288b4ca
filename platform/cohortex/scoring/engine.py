"""Call a scorer's row-by-row methods. A cluster does the same on its workers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cohortex.errors import PluginError
from cohortex.scoring.scorer import Scorer, output_of

GIVEN = pl.Schema({"score": pl.Float64(), "sd": pl.Float64(), "flags": pl.List(pl.String), "reason": pl.String()})
_PLATFORMS = {"cohort", "model", "participant_id", "visit_id", "scan_id", "role"}


@dataclass(frozen=True)
class Batch:
    """Rows for the model that is saved in `model`. Their `keys` are never shown to the scorer."""

    model: Path
    keys: pl.DataFrame
    rows: pl.DataFrame


class Engine:
    """Does the work in this process."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._loaded: dict[Path, Scorer] = {}

    def screen(self, rows: pl.DataFrame) -> pl.Series:
        return self.scorer.screen(rows).cast(pl.String)

    def predict(self, batches: Iterable[Batch]) -> Iterator[pl.DataFrame]:
        """Give the keys with their scores, a part at a time and in any order."""
        for batch in batches:
            yield batch.keys.hstack(predict(self.loaded(batch.model), batch.rows))

    def loaded(self, model: Path) -> Scorer:
        if model not in self._loaded:
            scorer = self.scorer.model_copy(deep=True)
            scorer.load(model)
            self._loaded[model] = scorer
        return self._loaded[model]


def predict(scorer: Scorer, rows: pl.DataFrame) -> pl.DataFrame:
    """Call a scorer, and hold what it returns to the contract."""
    result = scorer.predict(rows)
    frame = result.to_frame("score") if isinstance(result, pl.Series) else result
    if not isinstance(frame, pl.DataFrame) or "score" not in frame.columns or frame.height != rows.height:
        raise PluginError(
            f"The scorer {scorer.name} must return a Polars Series, or a DataFrame with a `score` column, "
            f"with one row for each of the {rows.height} it was given."
        )
    if taken := _PLATFORMS & set(frame.columns):
        raise PluginError(
            f"The scorer {scorer.name} returned columns that are the platform's: {', '.join(sorted(taken))}."
        )
    frame = frame.with_columns(pl.lit(None).alias(name) for name in GIVEN if name not in frame.columns).cast(GIVEN)
    reason = pl.coalesce(
        "reason", pl.when(~pl.col("score").is_finite().fill_null(False)).then(pl.lit("the scorer gave no score"))
    )
    frame = frame.with_columns(pl.when(reason.is_null()).then(pl.col("score", "sd")), reason=reason)
    output = output_of(scorer)
    if not output.allows(frame["score"]):
        raise PluginError(f"The scorer {scorer.name} declares a {output.kind}, but gave a score outside 0 to 1.")
    return frame
