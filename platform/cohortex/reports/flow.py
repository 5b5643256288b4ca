"""The tables of who was trained on and evaluated, and why the others were not."""

from collections.abc import Iterator, Sequence

from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import Count
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.presentation.sections import Block, DataTable, Heading, Note
from cohortex.scoring.flow import Flow


def flow_blocks(evaluations: Sequence[PublishedEvaluation]) -> Iterator[Block]:
    seen = []
    for each in evaluations:
        record, title = each.record, each.results.title
        # An evaluation that differs only in its reference has the same people.
        people = (each.cohort, record.flow.included, record.flow.left_out, record.visit)
        if people in seen:
            continue
        seen.append(people)
        yield Heading(f"Evaluated in {title}")
        yield from map(Note, [*each.score_notes, *record.notes])
        included = f"Included, each at their {record.visit} such visit" if record.visit else "Included"
        yield flow_table(f"flow-{title}", record.flow, included, each.disclosure)


def flow_table(name: str, flow: Flow, last: str, disclosure: Disclosure) -> DataTable:
    """Return the table of a flow. `last` is what it calls the people who are left."""
    included = disclosure.count(flow.included)
    parts = {who: disclosure.count(part) for who, part in flow.of_these.items()}
    few = [who for who, shown in parts.items() if shown.people is None]
    rows = [
        ("In the cohort", str(disclosure.count(flow.people))),
        *((f"Left out: {why}", str(disclosure.count(people))) for why, people in _merged(flow, disclosure).items()),
        (last, str(included)),
        *((f"Of these, {who}", shown.with_percent_of(included)) for who, shown in parts.items() if who not in few),
    ]
    caption = f"Of these, under {disclosure.smallest} each: {'; '.join(few)}." if few else ""
    return DataTable(name, ["People", "n"], rows, caption)


def _merged(flow: Flow, disclosure: Disclosure) -> dict[str, Count]:
    """Put the reasons that few people have into one row, since several small rows narrow each other down."""
    few = {why: people for why, people in flow.left_out.items() if disclosure.count(people).people is None}
    if len(few) < 2:
        return flow.left_out
    others = {why: people for why, people in flow.left_out.items() if why not in few}
    together = Count(sum(each.people for each in few.values()), sum(each.key for each in few.values()))
    return others | {"; or ".join(few): together}
