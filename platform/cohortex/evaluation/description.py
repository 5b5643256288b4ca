"""A Table 1 of people who are not those of an evaluation, such as a whole cohort."""

from collections.abc import Sequence
from typing import Any, Self

import polars as pl
from pydantic import BaseModel

from cohortex.analysis.evaluated import Evaluated
from cohortex.analysis.rows import COUNTS
from cohortex.analysis.table_one import CHARACTERISTICS, TableOneColumn, describe, table_one
from cohortex.dictionary import Variable
from cohortex.dictionary.output import Output
from cohortex.disclosure.control import AUDIT_COLUMNS, Disclosure
from cohortex.disclosure.groups import Priority, Tally
from cohortex.disclosure.requests import audit_columns
from cohortex.presentation.formatting import in_words
from cohortex.presentation.sections import DataTable

_TABLES = (COUNTS, CHARACTERISTICS)
# No variable can have this name.
_PART = "table 1: part"


class Description(BaseModel):
    """The exact rows of a Table 1, with what disclosure control needs to know of each."""

    parts: list[str]
    rows: dict[str, list[dict[str, Any]]]
    """By the name of their table."""

    @classmethod
    def of(
        cls,
        rows: pl.DataFrame,
        ids: pl.Series,
        part_of_each: pl.Series,
        parts: Sequence[str],
        variables: Sequence[Variable],
        tally: Tally,
    ) -> Self:
        """Describe each of the `parts` of some people, and ask for the counts to be published."""
        described = {variable.name: variable for variable in variables}
        columns = rows.select(*described, part_of_each.alias(_PART))
        everyone = Evaluated.of(columns, ids, tally, output=Output(), thresholds=(), variables=described)
        groups = {part: everyone.where(_PART, part) for part in parts}
        # The sizes of the parts matter more than any line of the table.
        for people in groups.values():
            people.publish(Priority.COHORT)

        stored: dict[str, list[dict[str, Any]]] = {table.name: [] for table in _TABLES}
        for part, people in groups.items():
            for record in (record for row in describe(people, described, part) for record in row.records()):
                counted = people if record.people is None else record.people
                audited = audit_columns(counted, Priority.COHORT, record.counts)
                stored[record.table.name].append({**record.values, **audited})
        return cls(parts=list(parts), rows=stored)

    def table(self, name: str, disclosure: Disclosure) -> DataTable:
        """Return the table as it may be published."""
        counts, lines = (
            disclosure.rows(pl.DataFrame(self.rows[table.name], {**table.schema, **AUDIT_COLUMNS}), list(table.figures))
            for table in _TABLES
        )
        return table_one(name, {in_words(part): TableOneColumn.of(part, counts, lines) for part in self.parts})
