"""Drafts of real tables, against the right mappings in open_data.toml."""

import tomllib
from pathlib import Path

from cohortex import Column, Reader, column, draft_tables
from shared import shared

RIGHT = tomllib.loads(Path(__file__).with_name("open_data.toml").read_text())


def values(table, variable, way):
    return (
        table.records({variable: column(way) if isinstance(way, str) else Column(**way)}).frame[variable].drop_nulls()
    )


def test_no_line_is_wrong_and_most_variables_are_mapped():
    wrong, missed, wanted = [], [], 0
    for file, right in RIGHT.items():
        (drafted,) = draft_tables([shared(f"data/{file}")], Reader())
        table, sure = drafted.tables[0], drafted.columns.sure
        for variable, line in sure.items():
            ways = [each[variable] for each in (right, right.get("allowed", {})) if variable in each]
            given = values(table, variable, line.way.model_dump(exclude_defaults=True))
            if not any(given.equals(values(table, variable, way)) for way in ways):
                wrong.append((file, variable))
        wanted += len(right.keys() - {"allowed"})
        missed += [(file, variable) for variable in right if variable not in (*sure, "allowed")]

    print(f"{wanted - len(missed)} of {wanted} in {len(RIGHT)} tables. Missed: {missed}")
    assert wrong == []
    assert len(missed) <= 0.2 * wanted
