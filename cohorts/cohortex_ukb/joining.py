"""Apply the rules and make visits, with the fields spread over any number of exports."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from cohortex import BRAIN_FEATURES, Column, Records
from cohortex_ukb.export import PERSON, Parts, input_prefix
from cohortex_ukb.fields import SCAN_DESCRIPTION
from cohortex_ukb.histories import ANSWERS, FIRST_RECORDS, histories
from cohortex_ukb.rules import ANSWER_RULES, RULES

_KEYS = (PERSON, "file", "row")


def join_exports(exports: Sequence[Parts], own: Mapping[str, Sequence[Column]]) -> Iterator[Records]:
    """Give each export's people and visits. `exports` run from the newest, and the platform settles their disputes.

    Someone attended an instance if any export has a value for them there, other than a constant among the user's
    `own` lines.
    """
    constants = [name for name, ways in own.items() if not all(way.inputs for way in ways)]
    inputs = [parts[None] for parts in exports]
    people = [replace(_with_rules(records, inputs), are_visits=False) for records in inputs]
    yield from people
    first_records = _first_records(people)
    for instance in sorted({instance for parts in exports for instance in parts if instance is not None}):
        having = [parts for parts in exports if instance in parts]
        peers = [parts[instance] for parts in having]
        attended = pl.concat(_people_with_a_value(records.frame.drop(constants, strict=False)) for records in peers)
        attenders = (_rows_of_attenders(parts, instance, attended, is_only_export=len(having) == 1) for parts in having)
        ruled = [_with_rules(visits, peers) for visits in attenders]
        for visits in ruled:
            visits = _with_histories(visits, ruled, first_records, own)
            yield _with_scan_description(visits.with_columns(visit_id=pl.lit(str(instance))))


def _rows_of_attenders(parts: Parts, instance: int, attended: pl.Series, *, is_only_export: bool) -> Records:
    """Return an export's rows at one instance, for the people whom any export shows to have attended it."""
    frame = parts[instance].frame
    if not is_only_export:
        # Someone who came but has an empty row here still answered: they reported no illness.
        empty_rows = parts[None].frame.select(_KEYS).join(frame, on="row", how="anti")
        frame = pl.concat([frame, empty_rows], how="diagonal").sort("row")
    return replace(parts[instance], frame=frame.filter(pl.col(PERSON).is_in(attended.implode())))


def scan_name(person: pl.Expr, instance: pl.Expr) -> pl.Expr:
    """Return the `scan_id` of a person's scan at an instance."""
    return pl.format("{}_{}", person, instance)


def _people_with_a_value(frame: pl.DataFrame) -> pl.Series:
    has_value = pl.any_horizontal(pl.exclude(_KEYS).is_not_null(), pl.repeat(False, pl.len()))
    return frame[PERSON].filter(frame.select(has_value).to_series())


def _with_rules(records: Records, peers: Sequence[Records]) -> Records:
    """Apply each rule of which the records have an input.

    `peers` are the same instance's records in every export, the newest first. They supply any inputs that are lacking.
    """
    origins = {name: origin for peer in reversed(peers) for name, origin in peer.origins.items()} | records.origins
    for name, rule in (RULES | ANSWER_RULES).items():
        prefixes = tuple(input_prefix(name, number) for number in range(len(rule.inputs)))
        own = _columns_starting(prefixes, records.frame)
        if not own:
            continue
        frame = _with_borrowed_columns(records.frame.select(PERSON, *own), prefixes, peers)
        inputs = [_columns_starting(prefix, frame) for prefix in prefixes]
        records = records.drop(*own)
        if rule.needs_all and not all(inputs):
            continue

        cells = [list(map(pl.col, columns)) or [pl.lit(None)] for columns in inputs]
        values = frame.with_columns(rule.value(*cells).alias(name))[name]
        file = origins[own[0]].rpartition(": ")[0]
        sources = dict.fromkeys(origins[column].rpartition(": ")[2] for column in frame.columns[1:])
        origin = f"{file}: from {', '.join(sources)}"
        records = replace(records.with_columns(**{name: values}), origins=records.origins | {name: origin})
    return records


def _first_records(people: Sequence[Records]) -> pl.DataFrame:
    """Return a row for each person with their `FIRST_RECORDS`, each from the newest export that has it."""
    dates = pl.concat((each.frame.select(PERSON, *_present(FIRST_RECORDS, each)) for each in people), how="diagonal")
    return dates.group_by(PERSON).agg(pl.all().first(ignore_nulls=True))


def _with_histories(
    visits: Records, peers: Sequence[Records], first_records: pl.DataFrame, own: Collection[str]
) -> Records:
    """Replace the working columns of answers with the conditions, apart from those that the user maps."""
    answers = _present(ANSWERS, visits)
    if not answers:
        return visits
    frame = visits.frame.select(PERSON, *answers, *_present(["date"], visits))
    frame = _with_borrowed_columns(frame, (*ANSWERS, "date"), peers)
    frame = frame.join(first_records, on=PERSON, how="left", maintain_order="left")
    conditions = {name: value for name, value in histories(frame.columns).items() if name not in own}
    unasked = {name: pl.lit(None, pl.String) for name in ANSWERS if name not in frame}
    values = frame.with_columns(**unasked).select(**conditions)

    file = visits.origins[answers[0]].rpartition(": ")[0]
    origins = {}
    for name, value in conditions.items():
        sources = [source for source in dict.fromkeys(value.meta.root_names()) if source in frame]
        origins[name] = f"{file}: from {', '.join(str(ANSWERS.get(source, source)) for source in sources)}"
    visits = visits.drop(*answers).with_columns(**values.to_dict())
    return replace(visits, origins=visits.origins | origins)


def _present(names: Collection[str], records: Records) -> list[str]:
    return [name for name in names if name in records.frame]


def _columns_starting(prefixes: str | tuple[str, ...], frame: pl.DataFrame) -> list[str]:
    return [column for column in frame.columns if column.startswith(prefixes)]


def _with_borrowed_columns(frame: pl.DataFrame, prefixes: tuple[str, ...], peers: Sequence[Records]) -> pl.DataFrame:
    """Add a rule's inputs that a frame lacks from the first peer that has them, unless a person's rows there differ."""
    for peer in peers:
        borrowed = [column for column in _columns_starting(prefixes, peer.frame) if column not in frame]
        if borrowed:
            unambiguous = peer.frame.select(PERSON, *borrowed).unique().unique(PERSON, keep="none")
            frame = frame.join(unambiguous, on=PERSON, how="left", maintain_order="left")
    return frame


def _with_scan_description(visits: Records) -> Records:
    """Give each row that has brain measures a `scan_id`, and UK Biobank's pipeline and atlas."""
    measures = [name for name in (*BRAIN_FEATURES, "etiv") if name in visits.frame]
    if not measures:
        return visits
    description = {name: pl.lit(value) for name, value in SCAN_DESCRIPTION.items()}
    description["scan_id"] = scan_name(pl.col(PERSON), pl.col("visit_id"))
    is_scan = pl.any_horizontal(pl.col(measures).is_not_null())
    return visits.with_columns(
        **{name: pl.when(is_scan).then(value) for name, value in description.items() if name not in visits.frame}
    )
