"""Apply the rules and make visits, with the fields spread over any number of exports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from cohortex import BRAIN_FEATURES, Records
from cohortex_ukb.export import PERSON, Parts, input_prefix
from cohortex_ukb.fields import SCAN_DESCRIPTION
from cohortex_ukb.rules import RULES

_KEYS = (PERSON, "file", "row")


def joined(exports: Sequence[Parts], constants: Sequence[str]) -> Iterator[Records]:
    """Give each export's people and visits. `exports` run from the newest, and the platform settles their disputes.

    Someone attended an instance if any export has a value for them there, other than the user's `constants`.
    """
    people = [parts[None] for parts in exports]
    for records in people:
        yield replace(_with_rules(records, people), are_visits=False)
    for instance in sorted({instance for parts in exports for instance in parts if instance is not None}):
        having = [parts for parts in exports if instance in parts]
        peers = [parts[instance] for parts in having]
        attended = pl.concat(_with_a_value(records.frame.drop(constants, strict=False))[PERSON] for records in peers)
        for parts in having:
            records = parts[instance]
            # Someone who came but has an empty row here still answered: they reported no illness.
            frame = records.frame
            if len(having) > 1:
                silent = parts[None].frame.select(_KEYS).join(frame, on="row", how="anti")
                frame = pl.concat([frame, silent], how="diagonal").sort("row")
            records = replace(records, frame=frame.filter(pl.col(PERSON).is_in(attended.implode())))
            yield _described(_with_rules(records, peers).with_columns(visit_id=pl.lit(str(instance))))


def scan_name(person: pl.Expr, instance: pl.Expr) -> pl.Expr:
    return pl.format("{}_{}", person, instance)


def _with_a_value(frame: pl.DataFrame) -> pl.DataFrame:
    has_value = pl.any_horizontal(pl.exclude(_KEYS).is_not_null(), pl.repeat(False, pl.len()))
    return frame.select(PERSON).filter(frame.select(has_value).to_series())


def _with_rules(records: Records, peers: Sequence[Records]) -> Records:
    """Apply each rule of which the records have an input, borrowing the other inputs from the newest that has them."""
    origins = {name: origin for peer in reversed(peers) for name, origin in peer.origins.items()} | records.origins
    for name, rule in RULES.items():
        prefixes = tuple(input_prefix(name, number) for number in range(len(rule.inputs)))
        if not (own := [column for column in records.frame.columns if column.startswith(prefixes)]):
            continue
        frame = records.frame.select(PERSON, *own)
        for peer in peers:
            if lent := [column for column in peer.frame.columns if column.startswith(prefixes) and column not in frame]:
                unambiguous = peer.frame.select(PERSON, *lent).unique().unique(PERSON, keep="none")
                frame = frame.join(unambiguous, on=PERSON, how="left", maintain_order="left")
        inputs = [[column for column in frame.columns if column.startswith(prefix)] for prefix in prefixes]
        records = records.drop(*own)
        if all(inputs) or not rule.needs_all:
            value = rule.value(*([pl.col(column) for column in columns] or [pl.lit(None)] for columns in inputs))
            sources = dict.fromkeys(origins[column].rpartition(": ")[2] for column in frame.columns[1:])
            described = f"{origins[own[0]].rpartition(': ')[0]}: from {', '.join(sources)}"
            records = records.with_columns(**{name: frame.with_columns(value.alias(name))[name]})
            records = replace(records, origins=records.origins | {name: described})
    return records


def _described(visits: Records) -> Records:
    measures = [name for name in (*BRAIN_FEATURES, "etiv") if name in visits.frame]
    if not measures:
        return visits
    description = {name: pl.lit(value) for name, value in SCAN_DESCRIPTION.items()}
    description["scan_id"] = scan_name(pl.col(PERSON), pl.col("visit_id"))
    is_scan = pl.any_horizontal(pl.col(measures).is_not_null())
    return visits.with_columns(
        **{name: pl.when(is_scan).then(value) for name, value in description.items() if name not in visits.frame}
    )
