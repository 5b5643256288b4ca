"""Score a cohort, in batches, so that nobody is judged by a model that saw them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cohortex.errors import ModelError
from cohortex.scoring.card import Card
from cohortex.scoring.engine import GIVEN, Batch, Engine
from cohortex.scoring.held_out_groups import fold_variables
from cohortex.scoring.local_controls import LOCAL_EVIDENCE, with_local_evidence
from cohortex.scoring.roles import Trainees
from cohortex.scoring.rows import KEYS, CohortRows
from cohortex.scoring.site_correction import NOT_CORRECTED
from cohortex.scoring.train import model_folder

SCHEMA = pl.Schema(
    dict.fromkeys((*KEYS, "scan_id"), pl.String())
    | {
        "score": pl.Float64(),
        "sd": pl.Float64(),
        "role": pl.String(),
        "flags": pl.List(pl.String),
        "reason": pl.String(),
    }
)
BATCH_ROWS = 16_384
_MOST_BYTES_HELD = 64e6


class _Part(NamedTuple):
    planned: pl.DataFrame
    """Each visit's role and flags, and any reason not to score it."""
    scorable: pl.DataFrame
    """The inputs of those to be scored."""


@dataclass(frozen=True)
class Model:
    """A scorer with what its training left."""

    engine: Engine
    card: Card
    folder: Path
    trainees: Trainees


@dataclass
class Scoring:
    """A model, and the cohort as the model is to see it."""

    model: Model
    cohort: CohortRows
    corrected: CohortRows | None = None
    """The same cohort after site correction, if that was asked for."""
    corrected_features: pl.DataFrame | None = None
    _held: list[_Part] | None = field(default=None, init=False, repr=False)

    def scores(self, progress: Callable[[float], None]) -> pl.DataFrame:
        """Return a row for every visit: its score, or the reason that it has none."""
        total = self.cohort.tables["visits"].select(pl.len()).collect().item()
        plans: list[pl.DataFrame] = []
        scored: list[pl.DataFrame] = []

        def batches() -> Iterator[Batch]:
            for planned, scorable in self._parts():
                plans.append(planned)
                for (fold,), rows in scorable.partition_by("fold", as_dict=True).items():
                    yield Batch(model_folder(self.model.folder, fold), rows.select(KEYS), rows.drop(*KEYS, "fold"))

        for done in self.model.engine.predict(batches()):
            scored.append(done)
            unscorable = sum(planned["reason"].count() for planned in plans)
            progress(sum(part.height for part in scored) / max(total - unscorable, 1))
        return with_predictions(pl.concat(plans).sort("participant_id", "visit_number"), scored, KEYS)

    def values(self) -> Iterator[pl.DataFrame]:
        """Give tables of all that `scores` takes from the cohorts: who is scored, in which role, and from what."""
        plans = []
        for planned, scorable in self._parts():
            plans.append(planned)
            yield scorable
        yield from plans
        if self.corrected_features is not None:
            yield self.corrected_features

    @property
    def visits(self) -> pl.LazyFrame:
        return _visits_to_score(self.model, self.cohort, self.corrected)

    @property
    def scorable_visits(self) -> pl.LazyFrame:
        """The keys, the `fold` and the inputs of at least those visits that are scored."""
        return self.visits if self._held is None else pl.concat(part.scorable for part in self._held).lazy()

    def _parts(self) -> Iterator[_Part]:
        """Give the cohort a part at a time. One that is small enough is read only the first time."""
        if self._held is not None:
            yield from self._held
            return
        held: list[_Part] = []
        size = 0.0
        for part in _planned(self):
            size += part.scorable.estimated_size()
            held = [*held, part] if size <= _MOST_BYTES_HELD else []
            yield part
        self._held = held or None


def with_predictions(planned: pl.DataFrame, scored: list[pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame:
    """Add what the scorer gave to the rows that the platform has flagged, or has a reason not to score."""
    given = pl.concat([planned.select(keys).clear().hstack(GIVEN.to_frame()), *scored], how="diagonal_relaxed")
    rows = planned.join(given, on=keys, how="left", suffix="_given", maintain_order="left")
    no_flags = pl.lit([], SCHEMA["flags"])
    flags = pl.concat_list("flags", pl.col("flags_given").fill_null(no_flags))
    rows = rows.with_columns(
        reason=pl.coalesce("reason", "reason_given"),
        flags=pl.when(pl.col("score").is_not_null()).then(flags).otherwise(no_flags),
    )
    order = [*SCHEMA, *(name for name in given.columns if name not in SCHEMA)]
    return rows.select(name for name in order if name in rows.columns)


def _planned(scoring: Scoring) -> Iterator[_Part]:
    """Read the cohort a part at a time. The first part is empty, so that a cohort of nobody has one too."""
    card, cohort = scoring.model.card, scoring.cohort
    if card.simulated and not cohort.simulated:
        raise ModelError(
            f"This model was trained on simulated people ({card.trained_on}), so it does not score the real cohort "
            f"{cohort.name}. Train it on a real cohort, or take {cohort.name} out of its `score` list."
        )
    of_plan, of_scorer = [*KEYS, "visit_number", "scan_id", "role", "flags", "reason"], [*KEYS, "fold", *card.inputs]
    visits = scoring.visits.select(*dict.fromkeys([*of_plan, *of_scorer]), LOCAL_EVIDENCE)
    for part in chain([visits.collect_schema().to_frame()], visits.collect_batches(chunk_size=BATCH_ROWS)):
        yield _Part(part.select(of_plan), part.filter(pl.col("reason").is_null()).select(*of_scorer, LOCAL_EVIDENCE))


def _visits_to_score(model: Model, cohort: CohortRows, corrected: CohortRows | None) -> pl.LazyFrame:
    """Return every visit with its inputs as the scorer gets them, and the `fold` whose model scores it."""
    card, sample = model.card, model.engine.scorer.score_sample
    visits = card.visits(cohort, [*sample.variables, *fold_variables(model.engine.scorer)])
    unscorable, flags = card.unscorable_reason(), card.flags()
    if corrected:
        # Another atlas is now comparable, but may lack a few regions: DKT has 12 features fewer than Desikan.
        lenient = card.model_copy(update={"measurement": None, "most_imputed": min(2 * card.most_imputed, 1)})
        visits = card.visits(corrected, [*sample.variables, NOT_CORRECTED])
        unscorable, flags = (
            pl.coalesce(NOT_CORRECTED, lenient.unscorable_reason()),
            pl.concat_list(lenient.flags(), pl.lit("site_corrected")),
        )
    if not card.uses_scans:
        visits = visits.with_columns(scan_id=pl.lit(None, pl.String))
    outside = pl.when(~sample.includes).then(pl.lit("outside score_sample"))
    visits = visits.with_columns(reason=pl.coalesce(outside, unscorable), flags=flags)
    if sample.visit:
        passed_over = pl.when(~sample.is_chosen_among(pl.col("reason").is_null())).then(
            pl.lit(f"not the {sample.visit} visit")
        )
        visits = visits.with_columns(reason=pl.coalesce("reason", passed_over))

    visits = model.trainees.assign(visits, cohort, model.engine.scorer, card)
    return with_local_evidence(visits, corrected or cohort, card, model.engine, model.folder)
