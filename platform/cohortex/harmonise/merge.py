"""Make one row of several that describe the same person, visit or scan."""

from collections.abc import Sequence

import polars as pl

from cohortex.tables.findings import findings, gathered

BOOKKEEPING = ("file", "row", "priority", "distance")
_ROUNDING = 1e-6
# With a space, which no variable has.
_GROUP = "merged row"


def merge(rows: pl.DataFrame, keys: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return one row a key, and a finding for each value that was not kept.

    Each variable is taken from the row of highest `priority` that has it, then of least `distance` in days. Where
    such rows disagree there is no telling which is right, so the value is null.
    """
    values = [name for name in rows.columns if name not in (*keys, *BOOKKEEPING)]
    is_repeated = rows.select(keys).is_duplicated()
    single = rows.filter(~is_repeated).select(*keys, *values, "priority")
    if not is_repeated.any():
        return single, gathered([])

    repeated = rows.filter(is_repeated).sort("priority", "distance", descending=[True, False], maintain_order=True)
    repeated = repeated.with_columns((pl.struct(keys).rank("dense") - 1).alias(_GROUP))
    merged = repeated.group_by(_GROUP).agg(pl.col(*keys, *values, "priority").first(ignore_nulls=True)).sort(_GROUP)

    found = []
    for name in values:
        differs = _differs(repeated[name], merged[name].gather(repeated[_GROUP]))
        if differs.any():
            disputed = repeated.select("participant_id", _GROUP, name, *BOOKKEEPING, differs=differs)
            disputed = disputed.filter(pl.col("differs").any().over(_GROUP)).drop_nulls(name)
            conflicts, superseded = _conflicts_and_superseded(disputed)
            merged = merged.with_columns(pl.when(~pl.col(_GROUP).is_in(conflicts[_GROUP].implode())).then(name))
            found += [
                findings(conflicts, "conflict", variable=name, value=name, detail="rows disagree, so none is kept"),
                findings(
                    superseded, "superseded", variable=name, value=name, detail="a preferred or nearer row differs"
                ),
            ]
    return pl.concat([single, merged.drop(_GROUP)]), gathered(found)


def _differs(values: pl.Series, chosen: pl.Series) -> pl.Series:
    same = values.is_close(chosen, rel_tol=_ROUNDING) if values.dtype.is_float() else values == chosen
    return (~same).fill_null(False)


def _conflicts_and_superseded(disputed: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split disputed rows into those of groups whose best rows disagree, and those that lost to a better row."""
    is_best = pl.all_horizontal(pl.col(rank) == pl.col(rank).first().over(_GROUP) for rank in ("priority", "distance"))
    marked = disputed.with_columns(is_tied=is_best & pl.col("differs"))
    in_conflict = pl.col("is_tied").any().over(_GROUP)
    return marked.filter(in_conflict), marked.filter(~in_conflict & pl.col("differs"))
