"""Tell a newer download of a table from another table that has the same columns."""

import datetime as dt
import re
from collections.abc import Set

_DATES_IN_NAMES = {
    r"(?<!\d)(\d{1,2})-?([A-Za-z]{3})-?(\d{4})(?!\d)": "%d %b %Y",
    r"(?<!\d)(20\d\d)[._-]?(\d\d)[._-]?(\d\d)": "%Y %m %d",
    r"_(\d\d)_(\d\d)_(\d\d)(?!\d)": "%m %d %y",
}
# Between two downloads a few people withdraw, and a few columns are renamed.
_LEAST_SHARE_REPEATED = 0.9


def dates_in(file_name: str) -> tuple[int, ...]:
    """Return the dates in a file's name as numbers of days, the latest first."""
    dates = []
    for pattern, form in _DATES_IN_NAMES.items():
        for parts in re.findall(pattern, file_name):
            try:
                dates.append(dt.datetime.strptime(" ".join(parts), form).toordinal())
            except ValueError:
                continue
    return tuple(sorted(dates, reverse=True))


def undated(file_name: str) -> str:
    """Return a file's name without its dates, its suffixes and the number that a browser gives a second copy."""
    without_dates = re.sub("|".join(_DATES_IN_NAMES), "", file_name)
    return re.sub(r"\(\d+\)", "", without_dates.partition(".")[0]).strip("_- ")


def repeats(newer: Set[str], older: Set[str]) -> bool:
    """Tell whether a newer table has nearly all of the people, or of the variables, that an older one has."""
    return len(newer & older) >= _LEAST_SHARE_REPEATED * len(older)
