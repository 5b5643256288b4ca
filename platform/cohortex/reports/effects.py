"""What the sections on outcomes share: their remarks, the mark on a discovery, and how the findings name one."""

from collections.abc import Iterator, Mapping

import polars as pl

from cohortex.formatting import interval, listed
from cohortex.reports.evaluated import Evaluated, Row
from cohortex.sections import Block, Bullets

MARK = "* marks a discovery, at a false discovery rate of 5% across the evaluation's outcomes."
_MOST_NAMED = 6


def marked(text: str, row: Row | None) -> str:
    """Put a star after the text of a row that is a discovery."""
    return f"{text}*" if row and row["discovery"] else text


def marked_interval(row: Row | None) -> str:
    return marked(interval(row, None), row)


def remarks(each: Evaluated, among: pl.Expr, failure: str = "Not all estimated") -> list[Block]:
    """List why any of these rows were not estimated, and their notes, with the outcomes unless they are on all."""
    rows = each.effects.filter(among)
    failures = rows.select("outcome", remark=pl.format(failure + ": {}.", "reason"))
    said = pl.concat([failures, rows.select("outcome", remark="note")]).drop_nulls().unique(maintain_order=True)
    items = []
    for remark, outcomes in said.group_by("remark", maintain_order=True).agg("outcome").iter_rows():
        labels = "; ".join(each.results.outcomes[name].label for name in outcomes)
        items.append(remark if len(outcomes) == rows["outcome"].n_unique() else f"{labels}. {remark}")
    return [Bullets(items)] if items else []


def outcomes_tried(each: Evaluated) -> Iterator[str]:
    """Say how many outcomes the discoveries were sought among."""
    if not each.results.outcomes:
        return
    tried = each.effects["outcome"].n_unique()
    untested = tried - each.effects.drop_nulls("p")["outcome"].n_unique()
    count = "1 outcome was tried" if tried == 1 else f"{tried} outcomes were tried"
    aside = f" ({untested} could not be estimated)" if untested else ""
    yield f"{count}{aside}, and only effects that survive control of the false discovery rate at 5% are claimed here."


def claims(each: Evaluated, effects: Mapping[str, Row], people: str, qualifier: str = "") -> Iterator[str]:
    """Say on which outcomes these people were worse, better, higher or lower, naming only the discoveries."""
    labels: dict[str, list[str]] = {side: [] for side in ("worse", "better", "higher", "lower")}
    for name, row in effects.items():
        if row["discovery"]:
            outcome = each.results.outcomes[name]
            side = "higher" if row["mean"] > 0 else "lower"
            if outcome.worse:
                side = "worse" if side == outcome.worse else "better"
            labels[side].append(outcome.label.partition(",")[0])
    is_adjusted = any(row["covariates"] for row in effects.values())
    subject = f"After adjustment, {people}" if is_adjusted else people.capitalize()
    for side, names in labels.items():
        if names:
            yield f"{subject} were {side}{qualifier} on: {_first_few(names)}."


def none_survived(effects: Mapping[str, Row]) -> bool:
    """Say whether some of these effects were tested, and none is a discovery."""
    tested = [row for row in effects.values() if row["p"] is not None]
    return bool(tested) and not any(row["discovery"] for row in tested)


def _first_few(labels: list[str]) -> str:
    rest = [f"{len(labels) - _MOST_NAMED} more"] if len(labels) > _MOST_NAMED else []
    return listed([*labels[:_MOST_NAMED], *rest])
