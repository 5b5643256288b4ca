"""What the sections on outcomes share: their remarks, the mark on a discovery, and how the findings name one."""

from collections.abc import Iterator, Mapping, Sequence

from cohortex import WITHHELD, Block, Bullets, Results, StoredRow, interval, listed

MARK = "* marks a discovery, at a false discovery rate of 5% across the evaluation's outcomes."
_MOST_NAMED = 6
_PANELS_A_FIGURE = 16


def label_of(results: Results, outcome: str) -> str:
    return str(results.detail(outcome)["label"])


def outcome_labels(results: Results) -> dict[str, str]:
    """Return the label of each outcome that the analysis tried."""
    names = dict.fromkeys(row["outcome"] for row in results.rows("effects"))
    return {name: label_of(results, name) for name in names}


def in_figures(outcomes: list[str]) -> list[list[str]]:
    """Divide outcomes among as many figures as their panels need."""
    return [outcomes[start : start + _PANELS_A_FIGURE] for start in range(0, len(outcomes), _PANELS_A_FIGURE)]


def marked(text: str, row: StoredRow | None) -> str:
    """Put a star after the text of a row that is a discovery."""
    return f"{text}*" if row and row["discovery"] else text


def marked_interval(row: StoredRow | None) -> str:
    return marked(interval(row, None), row)


def remarks(results: Results, rows: Sequence[StoredRow], failure: str = "Not all estimated") -> list[Block]:
    """List why any of these rows were not estimated, and their notes, with the outcomes unless they are on all."""
    outcomes: dict[str, list[str]] = {}
    for row in rows:
        cause = None if row["reason"] in (None, WITHHELD) else f"{failure}: {row['reason']}."
        for remark in filter(None, (cause, row["note"])):
            outcomes.setdefault(remark, []).append(row["outcome"])
    every_outcome = {row["outcome"] for row in rows}
    items = []
    for remark, names in outcomes.items():
        labels = "; ".join(label_of(results, name) for name in dict.fromkeys(names))
        items.append(remark if set(names) == every_outcome else f"{labels}. {remark}")
    return [Bullets(items)] if items else []


def claims(results: Results, effects: Mapping[str, StoredRow], people: str, qualifier: str = "") -> Iterator[str]:
    """Say on which outcomes these people were worse, better, higher or lower, naming only the discoveries."""
    labels: dict[str, list[str]] = {side: [] for side in ("worse", "better", "higher", "lower")}
    for name, row in effects.items():
        if row["discovery"]:
            outcome = results.detail(name)
            side = "higher" if row["mean"] > 0 else "lower"
            if outcome["worse"]:
                side = "worse" if side == outcome["worse"] else "better"
            labels[side].append(outcome["label"].partition(",")[0])
    is_adjusted = any(row["covariates"] for row in effects.values())
    subject = f"After adjustment, {people}" if is_adjusted else people.capitalize()
    for side, names in labels.items():
        if names:
            yield f"{subject} were {side}{qualifier} on: {_first_few(names)}."


def none_survived(effects: Mapping[str, StoredRow]) -> bool:
    """Say whether some of these effects were tested, and none is a discovery or might be one but is withheld."""
    is_tested = any(row["p"] is not None for row in effects.values())
    return is_tested and not any(row["discovery"] or row["reason"] == WITHHELD for row in effects.values())


def _first_few(labels: list[str]) -> str:
    rest = [f"{len(labels) - _MOST_NAMED} more"] if len(labels) > _MOST_NAMED else []
    return listed([*labels[:_MOST_NAMED], *rest])
