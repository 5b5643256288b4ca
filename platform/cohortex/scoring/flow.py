"""Count who was included in a sample, and why the others were not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from pydantic import BaseModel, model_validator

from cohortex.disclosure.groups import Count, Group, Priority, Tally
from cohortex.scoring.card import NO_PHOTOGRAPH, NO_SCAN
from cohortex.scoring.sample import Sample


class Flow(BaseModel):
    """The counts of a flow table."""

    people: Count
    left_out: dict[str, Count]
    """People by the reason, in the order in which the reasons apply."""
    included: Count
    of_these: dict[str, Count] = {}
    """Parts of the people included, each under the words that describe it."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_numbers(cls, given: Any) -> Any:
        """Read the flow of a model of release 0.1.0. No audit knows a negative key, so no count of it is exact."""
        if not isinstance(given, dict) or not isinstance(given["people"], int):
            return given
        people, left_out = given["people"], given["left_out"]
        included = people - sum(left_out.values())
        counts = {why: Count(number, -number) for why, number in left_out.items()}
        return {"people": Count(people, -people), "left_out": counts, "included": Count(included, -included)}


@dataclass(frozen=True)
class Selection:
    """Why each person of a cohort is not in a sample."""

    people: pl.DataFrame
    """`participant_id`, and `why`, which is null for someone who is included."""
    reasons: tuple[str, ...] = ()
    """In the order in which they apply."""

    def without(self, reason: str, ids: pl.Series) -> "Selection":
        """Leave out some more people."""
        if ids.is_empty():
            return self
        why = pl.when(pl.col("participant_id").is_in(ids.implode())).then(pl.lit(reason)).otherwise("why")
        return Selection(self.people.with_columns(why=why), (*self.reasons, reason))

    @property
    def left_out(self) -> dict[str, int]:
        return {reason: int((self.people["why"] == reason).sum()) for reason in self.reasons}

    def flow(self, tally: Tally) -> Flow:
        """Count the people, and ask for the counts to be published."""
        everyone = Group.of(self.people.select("why"), self.people["participant_id"], tally)
        return Flow(
            people=everyone.publish(Priority.FLOW),
            included=everyone.where("why", None).publish(Priority.FLOW),
            left_out={reason: everyone.where("why", reason).publish(Priority.FLOW) for reason in self.reasons},
        )


def usable(visits: pl.DataFrame, sample: Sample, further: Mapping[str, pl.Expr] = {}) -> pl.DataFrame:
    """Return every visit among which `choose` chooses."""
    return visits.filter(pl.coalesce(_exclusions(sample, further)).is_null())


def _exclusions(sample: Sample, further: Mapping[str, pl.Expr]) -> list[pl.Expr]:
    """Return the reasons to leave a visit out, in the order in which they apply. Each is null where it does not."""
    reason = pl.col("reason")
    return [
        pl.when(reason.is_in([NO_SCAN, NO_PHOTOGRAPH])).then(reason.str.strip_suffix(" at this visit")),
        pl.when(~sample.includes).then(pl.lit(f"outside the sample ({sample.label or sample.where})")),
        reason,
        *(pl.when(condition).then(pl.lit(why)) for why, condition in further.items()),
    ]


def choose(visits: pl.DataFrame, sample: Sample, further: Mapping[str, pl.Expr] = {}) -> tuple[pl.DataFrame, Selection]:
    """Return one visit for each person in a sample, and why the others are not in it.

    Parameters
    ----------
    visits : DataFrame
        With `reason`, which is null where a visit can be used.
    further : mapping
        More reasons to leave a visit out, each with its condition.
    """
    stages = _exclusions(sample, further)
    stage = pl.coalesce(pl.when(why.is_not_null()).then(number) for number, why in enumerate(stages))
    chosen = visits.filter(sample.is_chosen_among(stage.is_null())).sort("participant_id")
    marked = visits.select("participant_id", "visit_number", why=pl.coalesce(stages), stage=stage)

    # Someone left out is counted under the visit that came closest to being used.
    others = (
        marked.join(chosen, on="participant_id", how="anti")
        .sort("stage", "visit_number", descending=[True, False])
        .unique("participant_id", keep="first")
    )
    reasons = others.select("stage", "why").unique().sort("stage", "why")["why"].unique(maintain_order=True)
    people = pl.concat([chosen.select("participant_id"), others.select("participant_id", "why")], how="diagonal")
    return chosen, Selection(people, tuple(reasons))
