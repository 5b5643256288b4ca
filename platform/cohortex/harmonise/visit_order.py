"""Put each person's visits in order."""

from collections.abc import Callable

import polars as pl

from cohortex.harmonise.matching import PERSON, VISIT
from cohortex.harmonise.visit_names import DAYS, Stage, timing_of
from cohortex.wording import counted

_TIMES = ("date", "follow_up_years", "age")
_NAMES = pl.Schema(
    {"visit_id": pl.String, "by_name": pl.Int64, "stage": pl.Int64, "scale": pl.String, "is_serial": pl.Boolean}
)
_ADVICE = "Map date or follow_up_years to settle the order."


def numbered_visits(visits: pl.DataFrame, listed: pl.DataFrame, note: Callable[[str], None]) -> pl.DataFrame:
    """Sort each person's visits, and give them a `visit_number` from 1.

    The order is that of their dates, else of `follow_up_years`, else of ages, else of the visits' names, else of the
    rows. `listed` has the person and visit of each row, in the files' order. `note` is told of any order in doubt.
    """
    times = [pl.col(name) if name in visits.columns else pl.lit(None, pl.Float64).alias(name) for name in _TIMES]
    order = visits.select(*VISIT, *times).with_row_index("position").sort(PERSON, "date")
    is_first = pl.col(PERSON).ne_missing(pl.col(PERSON).shift())
    is_settled = is_first | (pl.col("date") > pl.col("date").shift()).fill_null(False)
    unsettled = order.filter(~is_settled).select(PERSON)
    if unsettled.height:
        others = _by_all_evidence(_with_evidence(order.join(unsettled, on=PERSON, how="semi"), listed), note)
        settled = order.join(unsettled, on=PERSON, how="anti", maintain_order="left")
        order = pl.concat([settled, others.select(order.columns)]).sort(PERSON, maintain_order=True)

    place = pl.int_range(pl.len())
    first_place = pl.when(is_first).then(place).forward_fill()
    return visits[order["position"]].with_columns(visit_number=place - first_place + 1)


def _with_evidence(visits: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Add each visit's rank `by_row` and `by_name`, and whether the person's `names_tell` the whole order."""
    rows = listed.with_row_index("by_row").join(visits, on=VISIT, how="semi").group_by(VISIT).agg(pl.min("by_row"))
    visits = visits.join(rows, on=VISIT, how="left").join(_ranked(visits["visit_id"]), on="visit_id", how="left")
    is_comparable = pl.col("scale").n_unique().over(PERSON, "stage") == 1
    is_placed = pl.col("by_name").is_not_null() & pl.struct(PERSON, "by_name").is_unique()
    visits = visits.with_columns(names_tell=is_comparable & is_placed)
    return visits.with_columns(_for_all(pl.col("names_tell")))


def _ranked(names: pl.Series) -> pl.DataFrame:
    """Rank the names that say something. A serial name, such as V2, has a number but no time or stage."""
    timings = {name: timing for name in names.unique() if (timing := timing_of(name))}
    ranks = {timing: rank for rank, timing in enumerate(sorted(set(timings.values())))}
    rows = [
        (
            name,
            ranks[timing],
            timing.stage.value,
            timing.scale,
            timing.stage == Stage.FOLLOW_UP and timing.scale != DAYS,
        )
        for name, timing in timings.items()
    ]
    return pl.DataFrame(rows, _NAMES, orient="row")


def _by_all_evidence(visits: pl.DataFrame, note: Callable[[str], None]) -> pl.DataFrame:
    complete = {f"all {name}": pl.when(_for_all(pl.col(name).is_not_null())).then(name) for name in _TIMES}
    visits = visits.with_columns(**complete).sort(PERSON, pl.when("names_tell").then("by_name"), "by_row", "visit_id")
    # Where only some visits have a time, one that has none stays behind the visit that it follows.
    partial = [pl.col(name).forward_fill().over(PERSON) for name in ("date", "follow_up_years")]
    visits = visits.sort(PERSON, *complete, *partial, maintain_order=True)

    undated = visits.filter(pl.col("all date").is_null())
    undated = undated.with_columns(is_timed=pl.struct(PERSON, *complete).is_unique())
    undated = undated.with_columns(_for_all(pl.col("is_timed")))
    guessed = undated.filter(~pl.col("is_timed") & ~pl.col("names_tell"))
    if guessed.height:
        note(
            f"Neither times nor names tell the order of the visits of {_people(guessed)}, so it was taken from the "
            f"order of the rows. {_ADVICE}"
        )
    contradicted = undated.filter(_is_contradicted())
    if contradicted.height:
        note(
            f"The times, names and rows of the visits of {_people(contradicted)} disagree about their order. "
            f"Times were trusted over names, and names over rows. Check them. {_ADVICE}"
        )
    return visits


def _is_contradicted() -> pl.Expr:
    """Tell, of visits in their final order, whether some evidence speaks against it."""
    # One file may give completed years where another gives a fraction.
    by_times = _falls("date") | _falls("follow_up_years") | (_step("age") <= -1)
    by_names = pl.col("names_tell") & _falls("by_name")
    # Rows that were sorted by name, or newest first, say nothing. Nor can they outweigh names such as V1 and V2.
    is_alphabetical = _for_all(pl.col("visit_id").rank() == pl.col("by_row").rank())
    is_reversed = _for_all(pl.col("by_row").cast(pl.Int64).diff() < 0)
    rows_say_nothing = is_alphabetical | is_reversed | _for_all(pl.col("is_serial"))
    by_rows = _falls("by_row") & ~pl.col("is_timed") & ~rows_say_nothing
    return by_times | by_names | by_rows


def _step(name: str) -> pl.Expr:
    """Return how far each value lies above the person's last known one."""
    return pl.col(name).cast(pl.Float64).forward_fill().diff().over(PERSON)


def _falls(name: str) -> pl.Expr:
    return _step(name) < 0


def _for_all(condition: pl.Expr) -> pl.Expr:
    """Tell whether a condition holds at all of a person's visits."""
    return condition.all().over(PERSON)


def _people(visits: pl.DataFrame) -> str:
    return counted(visits[PERSON].n_unique(), "person", "people")
