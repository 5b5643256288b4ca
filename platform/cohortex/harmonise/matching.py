"""Give each form, scan and photograph its visit."""

import polars as pl

PERSON = "participant_id"
VISIT = (PERSON, "visit_id")
ONLY_VISIT = "1"


def in_one_spelling(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Make one visit of 01 and 1, or of bl and BL, where only some files went through a spreadsheet."""
    names = pl.concat(frame["visit_id"] for frame in frames).drop_nulls().unique(maintain_order=True).to_frame()
    name = pl.col("visit_id")
    longest = name.get(name.str.len_chars().arg_max()).over(name.str.strip_chars_start("0").str.to_lowercase())
    changed = names.with_columns(kept=longest).filter(name != pl.col("kept"))
    return [frame.with_columns(name.replace(*changed)) for frame in frames] if changed.height else frames


def match_visits(events: pl.DataFrame, window_days: int) -> tuple[pl.Series, pl.DataFrame]:
    """Return each event's `visit_id`, and the visits with their dates.

    Parameters
    ----------
    events : DataFrame
        `participant_id`, `visit_id`, `date`, `is_visit` and `priority`, a row for each visit, form or scan.
    window_days : int
        An event with a date but no `visit_id` joins the nearest visit within this many days, the earlier of two as
        near, and opens a visit of its own where there is none.

    Returns
    -------
    visit_ids : Series
        In the order of `events`. Null for an undated event of someone with several visits.
    visits : DataFrame
        `participant_id`, `visit_id` and `date`.
    """
    events = events.with_row_index("event").with_columns(visit_id=_own_name())
    visits = _dated_visits(events.drop_nulls("visit_id"))
    waiting = events.filter(pl.col("visit_id").is_null()).select("event", PERSON, "date")

    dated = waiting.drop_nulls("date")
    visits = _date_only_visits(visits, dated, window_days)
    matched = []
    while True:
        near = _nearest(dated, visits, window_days)
        matched.append(near)
        dated = dated.join(near, on="event", how="anti")
        if dated.is_empty():
            break
        opened = dated.group_by(PERSON).agg(pl.col("date").min())
        visits = pl.concat([visits, opened.select(PERSON, pl.col("date").cast(pl.String).alias("visit_id"), "date")])

    undated = waiting.filter(pl.col("date").is_null())
    newcomers = undated.select(PERSON).unique().join(visits, on=PERSON, how="anti")
    visits = pl.concat([visits, newcomers.with_columns(visit_id=pl.lit(ONLY_VISIT))], how="diagonal")
    matched.append(undated.join(visits.filter(pl.col(PERSON).is_unique()), on=PERSON).select("event", "visit_id"))
    return events.update(pl.concat(matched), on="event")["visit_id"], visits.unique(VISIT, keep="last")


def _own_name() -> pl.Expr:
    """A visit without an id is named by its date, or else kept apart as undated."""
    nameless = pl.col("is_visit") & pl.col("visit_id").is_null() & pl.col("date").is_null()
    undated = pl.format("undated-{}", nameless.cum_sum().over(PERSON))
    return pl.coalesce("visit_id", pl.when("is_visit").then(pl.coalesce(pl.col("date").cast(pl.String), undated)))


def _dated_visits(named: pl.DataFrame) -> pl.DataFrame:
    """A visit's date is its own row's, or else that of its earliest form."""
    ordered = named.sort("is_visit", "priority", "date", descending=[True, True, False], nulls_last=True)
    return ordered.group_by(VISIT).agg(pl.col("date").first(ignore_nulls=True))


def _date_only_visits(visits: pl.DataFrame, dated: pl.DataFrame, window_days: int) -> pl.DataFrame:
    """Date someone's only visit, where it has no date, by their events if these lie close together."""
    spans = dated.group_by(PERSON).agg(first=pl.col("date").min(), span=pl.col("date").max() - pl.col("date").min())
    close = spans.filter(pl.col("span").dt.total_days() <= window_days)
    lent = pl.when(pl.col(PERSON).is_unique()).then("first")
    return visits.join(close, on=PERSON, how="left").select(*VISIT, date=pl.coalesce("date", lent))


def _nearest(dated: pl.DataFrame, visits: pl.DataFrame, window_days: int) -> pl.DataFrame:
    pairs = dated.join(visits.drop_nulls("date"), on=PERSON, suffix="_of_visit")
    within = pairs.with_columns(gap=(pl.col("date") - pl.col("date_of_visit")).dt.total_days().abs()).filter(
        pl.col("gap") <= window_days
    )
    return within.sort("gap", "date_of_visit", "visit_id").unique("event", keep="first").select("event", "visit_id")


def numbered_visits(visits: pl.DataFrame) -> pl.DataFrame:
    """Sort each person's visits and number them from 1: by date, else by age, else by the numbers in their ids."""

    def if_complete(name: str) -> pl.Expr:
        return pl.when(pl.col(name).is_not_null().all().over(PERSON)).then(name)

    visit_id = pl.col("visit_id")
    # A cohort has few visit names as a rule, so each is parsed once.
    names = visits.select(visit_id.unique()).with_columns(
        number=visit_id.str.extract(r"(\d+(?:\.\d+)?)").cast(pl.Float64).fill_null(-1),
        is_later=~visit_id.str.contains(r"(?i)^(sc|bl|base)"),
    )
    in_order = names.sort("number", "is_later", "visit_id")["visit_id"]
    named_by_date = (visit_id == pl.col("date").cast(pl.String)).any().over(PERSON)
    order = [
        pl.col(PERSON),
        if_complete("date"),
        if_complete("age"),
        pl.when(named_by_date).then("date"),
        visit_id.cast(pl.Enum(in_order)),
    ]
    position = pl.int_range(pl.len())
    first = pl.when(pl.col(PERSON).ne_missing(pl.col(PERSON).shift())).then(position).forward_fill()
    return visits.sort(order, nulls_last=True).with_columns(visit_number=position - first + 1)
