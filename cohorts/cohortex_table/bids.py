"""What BIDS adds to joined tables: `session_id`, and a participants.tsv that describes people."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import polars as pl

from cohortex import Columns, Records, Table

SESSION = "session_id"


def sessions_are_visits(main: Sequence[Table], columns: Columns) -> bool:
    """Tell whether `session_id` names the visits, which it does not where the main files have another key for them."""
    if "visit_id" in columns or any(table.has("visit_id") for table in main):
        return False
    has_times = any(table.has(columns.get(name, name)) for table in main for name in ("date", "follow_up_years"))
    return not has_times or any(table.has(SESSION) for table in main)


def is_participants_file(table: Table) -> bool:
    return PurePosixPath(table.file).name.startswith("participants.tsv") and not table.has([SESSION, "visit_id"])


def with_sessions_first(people: Records, joined: Sequence[Records], variables: set[str]) -> Records:
    """Drop what participants.tsv says of a person, such as one age, where their sessions have values of their own."""
    kept = {}
    for name in variables:
        having = [part.frame.drop_nulls(name)["participant_id"] for part in joined if name in part.frame]
        if having:
            kept[name] = pl.when(~pl.col("participant_id").is_in(pl.concat(having).implode())).then(name)
    return people.with_columns(**kept)
