"""Count who was included in a sample, and why the others were not."""

from collections.abc import Mapping

import polars as pl
from pydantic import BaseModel

from cohortex.scoring.card import NO_PHOTOGRAPH, NO_SCAN
from cohortex.scoring.sample import Sample


class Flow(BaseModel):
    people: int
    left_out: dict[str, int]
    """People by the reason, in the order in which the reasons apply."""

    @property
    def included(self) -> int:
        return self.people - sum(self.left_out.values())

    def without(self, reason: str, people: int) -> "Flow":
        return Flow(people=self.people, left_out=self.left_out | ({reason: people} if people else {}))


def choose(visits: pl.DataFrame, sample: Sample, further: Mapping[str, pl.Expr] = {}) -> tuple[pl.DataFrame, Flow]:
    """Return one visit for each person in a sample, and the flow of people into it.

    Parameters
    ----------
    visits : DataFrame
        With `reason`, which is null where a visit can be used.
    further : mapping
        More reasons to leave a visit out, each with its condition.
    """
    reason = pl.col("reason")
    stages = [
        pl.when(reason.is_in([NO_SCAN, NO_PHOTOGRAPH])).then(reason.str.strip_suffix(" at this visit")),
        pl.when(~sample.includes).then(pl.lit(f"outside the sample ({sample.label or sample.where})")),
        reason,
        *(pl.when(condition).then(pl.lit(why)) for why, condition in further.items()),
    ]
    stage = pl.coalesce(pl.when(why.is_not_null()).then(number) for number, why in enumerate(stages))
    chosen = visits.filter(sample.is_chosen_among(stage.is_null())).sort("participant_id")
    marked = visits.select("participant_id", "visit_number", why=pl.coalesce(stages), stage=stage)

    # Someone left out is counted under the visit that came closest to being used.
    others = marked.join(chosen, on="participant_id", how="anti").sort(
        "stage", "visit_number", descending=[True, False]
    )
    counts = others.unique("participant_id", keep="first").group_by("stage", "why").len().sort("stage", "why")
    return chosen, Flow(people=visits["participant_id"].n_unique(), left_out=dict(counts.select("why", "len").rows()))
