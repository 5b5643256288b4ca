"""The record of every value or row that was set aside."""

from collections.abc import Iterable

import polars as pl

SCHEMA = pl.Schema(
    {
        "participant_id": pl.String,
        "file": pl.String,
        "row": pl.Int64,
        "variable": pl.String,
        "value": pl.String,
        "reason": pl.String,
        "detail": pl.String,
    }
)


def findings(
    rows: pl.DataFrame,
    reason: str,
    *,
    variable: str | None = None,
    value: str | None = None,
    detail: str | None = None,
) -> pl.DataFrame:
    """Make a finding of each row.

    Parameters
    ----------
    rows : DataFrame
        With `participant_id`, `file` and `row`, as far as they are known.
    reason : str
        A short fixed phrase, by which findings are counted.
    variable : str, optional
        Left out where the whole row is set aside.
    value : str, optional
        The column of `rows` that holds the offending value.
    detail : str, optional
        What was expected, or the fix. It reaches logs and reports, so it holds no participant's data.
    """
    given: dict[str, pl.Expr] = {
        name: pl.col(name) for name in ("participant_id", "file", "row") if name in rows.columns
    }
    given |= {"variable": pl.lit(variable), "reason": pl.lit(reason), "detail": pl.lit(detail)}
    given["value"] = pl.col(value) if value else pl.lit(None)
    columns = {name: given.get(name, pl.lit(None)).cast(dtype) for name, dtype in SCHEMA.items()}
    return rows.with_columns(**columns).select(list(SCHEMA)).head(rows.height)


def gathered(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([SCHEMA.to_frame(), *parts])
