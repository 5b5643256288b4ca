"""Draft the lines of dates. Whether the day or the month comes first is never guessed."""

import re
from collections.abc import Iterable

import polars as pl

from cohortex.dictionary import Variable
from cohortex.drafting.lines import ENOUGH, Cells, Line
from cohortex.errors import SourceError
from cohortex.tables.column import column
from cohortex.tables.dates import DateOrders, DateReader
from cohortex.tables.hints import Hint

_DAY_AND_MONTH = r"^\d\d?([-/.])\d\d?[-/.](\d{4}|\d\d)\b"


def shared_order(columns: Iterable[Cells]) -> str | None:
    """Return `day` or `month`, if some of a table's date columns show that it comes first and none the other."""
    orders = {order for cells in columns if (order := _order_shown(cells))}
    return orders.pop() if len(orders) == 1 else None


def date_line(cells: Cells, hint: Hint, variable: Variable, order_of_table: str | None) -> Line:
    stated = {"dd": "day", "mm": "month"}.get(hint.aside[:2].lower())
    order = _order_shown(cells) or stated or order_of_table
    form = _format(cells, order or "day")
    way = column(cells.name, format=form)
    try:
        dates = _read(cells, DateOrders(), form if order else None, of_birth=variable.name == "birth_date")
    except SourceError:
        if form and not order:
            return Line(variable.name, way, f"the order. If the month comes first, it is {_format(cells, 'month')}")
        return Line(variable.name, way, "the dates, which fit no single format. Give the right one as `format`")
    line = Line(variable.name, way, values=dates)
    return (
        line
        if dates.count() >= ENOUGH * cells.filled.count()
        else line.doubted("the cells, many of which are not dates")
    )


def _read(cells: Cells, orders: DateOrders, form: str | None, *, of_birth: bool) -> pl.Series:
    return DateReader(form, None, orders).read(cells.filled, cells.name, None, of_birth=of_birth)


def _order_shown(cells: Cells) -> str | None:
    orders = DateOrders()
    try:
        _read(cells, orders, None, of_birth=False)
    except SourceError:
        return None
    return next(iter(orders.shown), None)


def _format(cells: Cells, order: str) -> str | None:
    """Return the format of dates such as 03/04/2020. Any other kind needs none."""
    written = cells.filled.drop_nulls()
    fitting = written.filter(written.str.contains(_DAY_AND_MONTH))
    found = re.match(_DAY_AND_MONTH, fitting[0]) if 2 * len(fitting) > len(written) else None
    if found is None:
        return None
    first_two = ("%d", "%m") if order == "day" else ("%m", "%d")
    return found[1].join((*first_two, "%Y" if len(found[2]) == 4 else "%y"))
