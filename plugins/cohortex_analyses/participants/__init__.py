"""What the people evaluated were like, and how they scored."""

from collections.abc import Iterator, Sequence

from cohortex import (
    CHARACTERISTICS,
    FEWEST_PEOPLE,
    USUAL_CHARACTERISTICS,
    Analysis,
    Block,
    Detail,
    Evaluated,
    Heading,
    OneOrMore,
    Priority,
    Results,
    Row,
    Section,
    VariableName,
    describe,
    description_table,
    in_words,
)
from cohortex_analyses.participants import histogram
from cohortex_analyses.reference import has_reference, with_priority

_NEGATIVE, _POSITIVE = "score-negative", "score-positive"


class Participants(Analysis):
    """A Table 1 of score-negative and score-positive people, and a histogram of the score."""

    name = "participants"
    order = 5
    always = True
    tables = (CHARACTERISTICS,)

    characteristics: OneOrMore[VariableName] = USUAL_CHARACTERISTICS
    """The variables that describe the people of the `primary` evaluation, where they were measured."""

    def applies(self, people: Evaluated) -> bool:
        return people.evaluation == "primary" and len(people) >= FEWEST_PEOPLE

    def run(self, people: Evaluated) -> Iterator[Row]:
        variables = {name: people.variables[name] for name in self.characteristics if name in people.variables}
        yield Detail("has_reference", has_reference(people))
        for part, is_positive in ((_NEGATIVE, False), (_POSITIVE, True)):
            # A count here can be given roughly, so it yields to a subgroup's figures, which could only be withheld.
            yield from with_priority(
                Priority.CURVE, *describe(people.where("is_positive", is_positive), variables, part)
            )
        yield from histogram.rows(people)

    def findings(self, results: Results) -> Iterator[str]:
        positives = results.count("people", part=_POSITIVE)
        if positives is None or results.detail("has_reference"):
            return
        positive_range = results.scope.output.positive_range(results.scope.thresholds[0])
        share = positives.with_percent_of(results.people)
        yield f"In {results.cohort}, {share} of {results.people} scored {positive_range}."
        yield "There is no reference at the visit to judge the score against."

    def section(self, results: Sequence[Results]) -> Section:
        blocks: list[Block] = []
        for each in results:
            columns = {in_words(part): (each, part) for part in (_NEGATIVE, _POSITIVE)}
            table = description_table(f"characteristics-{each.title}", columns)
            blocks += [Heading(each.title), table, *histogram.pictures(each)]
        return Section("Characteristics", blocks)
