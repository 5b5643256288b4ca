"""Choose one line for each variable, and doubt those that the rest of the table speaks against."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.drafting.lines import ENOUGH, Line, share
from cohortex.drafting.measurements import mean_of
from cohortex.drafting.people import repeats
from cohortex.tables.hints import READING, Basis, Hint

_TAKEN_SEVERAL_TIMES = ("systolic_mmhg", "diastolic_mmhg")
# Two columns are one measurement if they differ by no more than a rounded conversion would.
_ROUNDING = 0.02


class Candidate(NamedTuple):
    line: Line
    hint: Hint


def choose(candidates: Sequence[Candidate], person: pl.Series, dictionary: Dictionary) -> list[Line]:
    """Return a sure line for each variable that has one, and otherwise its doubtful lines."""
    by_variable: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_variable[candidate.line.variable].append(candidate)
    occasions = [line.values for line, _ in candidates if line.variable in ("visit_id", "date") and not line.doubt]

    lines = []
    for name, offered in by_variable.items():
        is_personal = dictionary[name].table == "participants"
        weighed = [
            Candidate(line.doubted(_doubt_of_occasion(hint, person, is_personal=is_personal)), hint)
            for line, hint in _with_readings_averaged(offered, person)
        ]
        if occasions and not is_personal:
            weighed = [_unless_copied(each, person, occasions[0], dictionary) for each in weighed]
        lines += _best(weighed)

    settled = {column for line in lines if not line.doubt for column in line.columns}
    return [line for line in lines if not line.doubt or settled.isdisjoint(line.columns)]


def _doubt_of_occasion(hint: Hint, person: pl.Series, *, is_personal: bool) -> str:
    if hint.basis is Basis.DOUBTFUL:
        return "that it means this, since the name can mean something else"
    if hint.occasion.isdigit():
        return "what the number in its name stands for: a visit, a version or an item"
    # Where each person has one row, their last test is the one that the row reports.
    is_only_test = hint.occasion == "last" and not repeats(person) and hint.variable not in ("date", "age", "visit_id")
    if hint.occasion in ("baseline", "last") and not is_personal and not is_only_test:
        return f"that every row is of the {hint.occasion} visit"
    return ""


def _with_readings_averaged(offered: list[Candidate], person: pl.Series) -> list[Candidate]:
    numbered = [each for each in offered if each.hint.occasion.isdigit() or each.hint.occasion == READING]
    readings = [each for each in numbered if not each.line.doubt]
    if len(readings) < 2 or offered[0].line.variable not in _TAKEN_SEVERAL_TIMES:
        return offered
    line = mean_of([reading.line for reading in readings])
    if not repeats(person) and readings[0].hint.occasion != READING:
        line = line.doubted("that these are readings at one visit, and not at several")
    others = [each for each in offered if each.hint not in [reading.hint for reading in numbered]]
    return [*others, Candidate(line, Hint(line.variable, Basis.LOOSE))]


def _unless_copied(candidate: Candidate, person: pl.Series, occasion: pl.Series, dictionary: Dictionary) -> Candidate:
    """Doubt a value that ought to change between a person's visits and never does, as a copy of the first would."""
    line, hint = candidate
    outcome = dictionary[line.variable].outcome
    if line.variable in ("age", "follow_up_years"):
        fewest_people = 3
    elif (outcome and outcome.domain == "cognition") or (line.variable == "diagnosis" and hint.basis is Basis.TOPIC):
        fewest_people = 10
    else:
        return candidate
    if line.doubt or person.is_empty():
        return candidate
    rows = pl.DataFrame({"person": person, "occasion": occasion, "value": line.values}).drop_nulls()
    people = rows.group_by("person").agg(pl.all().n_unique())
    seen_again = people.filter(pl.col("occasion") > 1)
    # A few people who come back are more likely a retest, within days, than a follow-up.
    if seen_again.height >= max(fewest_people, 0.1 * people.height) and (seen_again["value"] == 1).all():
        return Candidate(line.doubted("that it is the visit's own value, since it never changes within a person"), hint)
    return candidate


def _best(weighed: list[Candidate]) -> list[Line]:
    def rank(candidate: Candidate) -> tuple[bool, Basis]:
        return bool(candidate.hint.occasion), candidate.hint.basis

    sure = sorted((each for each in weighed if not each.line.doubt), key=rank)
    if not sure:
        return [line for line, _ in sorted(weighed, key=rank)]
    rivals = sorted((each.line for each in sure if rank(each) == rank(sure[0])), key=lambda line: bool(line.way.unit))
    if all(_agree(rivals[0], rival) for rival in rivals[1:]):
        return rivals[:1]
    return [rival.doubted(f"which column is {rival.variable}, since several could be") for rival in rivals]


def _agree(first: Line, second: Line) -> bool:
    if first.values.dtype.is_float():
        return share(first.values.is_close(second.values, rel_tol=_ROUNDING)) > ENOUGH
    if first.variable in ("visit_id", "site"):
        # Two ways of naming them, such as 1 and "baseline", agree if they divide the rows alike.
        pairs = pl.DataFrame({"first": first.values, "second": second.values}).drop_nulls()
        return pairs.n_unique() == pairs["first"].n_unique() == pairs["second"].n_unique()
    return share(first.values == second.values) > ENOUGH
