"""Run analyses on a table of invented people, without a study."""

import polars as pl

from cohortex.analysis.evaluated import Evaluated
from cohortex.analysis.results import Results, Scope
from cohortex.analysis.run import result_tables, run_analyses
from cohortex.dictionary import BUILT_IN
from cohortex.dictionary.output import Output
from cohortex.disclosure.control import Disclosure
from cohortex.disclosure.groups import Priority, Tally

PROBABILITY = Output.probability()


def evaluated(columns, output=PROBABILITY, thresholds=(0.5,), **fields):
    rows = pl.DataFrame(columns)
    rows = rows.with_columns(
        is_positive=output.is_positive(pl.col("score"), thresholds[0]),
        truth=rows.get_column("truth", default=pl.lit(None, pl.Boolean)),
    )

    def unmeasured(names):
        return pl.DataFrame([pl.Series(name, [None] * rows.height, BUILT_IN[name].dtype) for name in names])

    fields = {"variables": {name: BUILT_IN[name] for name in rows.columns if name in BUILT_IN}} | fields
    ids = pl.Series([f"p{number}" for number in range(rows.height)])
    return Evaluated.of(rows, ids, Tally("c"), unmeasured, output=output, thresholds=thresholds, **fields)


def analysed(analysis, people, smallest=5):
    """Return the stored tables, and the results as a report would get them."""
    included = people.publish(Priority.FLOW)
    scope = Scope(name=people.evaluation, label="dementia", role=people.role, output=people.output, thresholds=people.thresholds, included=included)  # fmt: skip
    stored = run_analyses([analysis], people, scope)
    disclosure = Disclosure.audited([people.tally], smallest)
    return stored, Results.published("c", scope, stored, result_tables([analysis]), disclosure)
