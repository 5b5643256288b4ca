"""Store a study's derived variables as columns of `visits`."""

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.tables.findings import findings
from cohortex.visits.derived import rejected_column, sources_of, with_derived
from cohortex.visits.view import visit_view


def with_formulas(tables: dict[str, pl.DataFrame], dictionary: Dictionary) -> dict[str, pl.DataFrame]:
    """Add each derived variable to the visits, and a finding for each of its values that is out of range."""
    names = [name for name, variable in dictionary.items() if variable.formula]
    if not names:
        return tables
    lazy_tables = {name: table.lazy() for name, table in tables.items()}
    view = visit_view(lazy_tables, dictionary, sources_of(names, dictionary))
    values = with_derived(view, names, dictionary).select("participant_id", *names, *map(rejected_column, names))
    computed = values.collect()

    found = [tables["findings"]]
    for name in names:
        rejected = rejected_column(name)
        detail = f"from its formula; expected {dictionary[name].allowed or 'a whole number'}"
        found.append(
            findings(computed.drop_nulls(rejected), "out of range", variable=name, value=rejected, detail=detail)
        )
    return tables | {"visits": tables["visits"].hstack(computed.select(names)), "findings": pl.concat(found)}
