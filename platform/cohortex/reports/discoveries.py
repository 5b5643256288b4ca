"""What the sections on outcomes share: how a discovery is marked, and how the findings name it."""

from collections.abc import Iterator, Mapping

from cohortex.formatting import interval, listed
from cohortex.reports.evaluated import Evaluated, Row

MARK = "* marks a discovery, at a false discovery rate of 5% across the evaluation's outcomes."
_MOST_NAMED = 6


def marked(text: str, row: Row | None) -> str:
    """Put a star after the text of a row that is a discovery."""
    return f"{text}*" if row and row["discovery"] else text


def marked_interval(row: Row | None) -> str:
    return marked(interval(row, None), row)


def outcomes_tried(each: Evaluated) -> Iterator[str]:
    """Say how many outcomes the discoveries were sought among."""
    if not each.results.outcomes:
        return
    tried = each.effects["outcome"].n_unique()
    untested = tried - each.effects.drop_nulls("p")["outcome"].n_unique()
    count = "1 outcome was tried" if tried == 1 else f"{tried} outcomes were tried"
    aside = f" ({untested} could not be estimated)" if untested else ""
    yield f"{count}{aside}, and only effects that survive control of the false discovery rate at 5% are claimed here."


def discovered(each: Evaluated, effects: Mapping[str, Row]) -> dict[str, str]:
    """List in words the outcomes whose effect is a discovery, under "worse", "better", "higher" and "lower"."""
    labels: dict[str, list[str]] = {side: [] for side in ("worse", "better", "higher", "lower")}
    for name, row in effects.items():
        if row["discovery"]:
            outcome = each.results.outcomes[name]
            side = "higher" if row["mean"] > 0 else "lower"
            if outcome.worse:
                side = "worse" if side == outcome.worse else "better"
            labels[side].append(outcome.label.partition(",")[0])
    return {side: _first_few(names) for side, names in labels.items() if names}


def _first_few(labels: list[str]) -> str:
    rest = [f"{len(labels) - _MOST_NAMED} more"] if len(labels) > _MOST_NAMED else []
    return listed([*labels[:_MOST_NAMED], *rest])
