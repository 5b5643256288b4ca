"""Tables as a spreadsheet will open them."""

import polars as pl

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Write lists as text, which is all that a cell can hold."""
    lists = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.List)]
    structs = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.Struct)]
    return frame.with_columns(
        *(pl.col(name).cast(pl.List(pl.String)).list.join(";") for name in lists),
        *(pl.col(name).struct.json_encode() for name in structs),
    )


def csv_text(frame: pl.DataFrame, *, include_header: bool = True) -> str:
    """Return CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return (
        flattened(frame)
        .with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
        .write_csv(include_header=include_header)
    )
