"""Signs in a harmonised cohort that a mapping is wrong, though each value has passed or failed on its own."""

import polars as pl

from cohortex.dictionary import Dictionary, Variable
from cohortex.dictionary.record_kinds import SCANS
from cohortex.harmonise.repeats import repeated_measurements
from cohortex.harmonise.site_cautions import site_cautions
from cohortex.tables.identifiers import loose
from cohortex.wording import preview


def cautions(tables: dict[str, pl.DataFrame], dictionary: Dictionary) -> list[str]:
    """Return a note for each sign that a mapping is wrong."""
    # Where tables share a column, such as `age`, the visits' is the variable.
    kept = {column.name: column for name in reversed(dictionary.tables) for column in tables[name]}
    # A variable that lost every value has no column at all.
    absent = [name for name in dictionary if name not in kept and dictionary.column(name) == name]
    kept |= {name: pl.Series(dtype=pl.Float64) for name in absent}
    analysed = ["visits", *(name for name, kind in dictionary.kinds.items() if kind.selects)]
    return [
        *_other_units(kept, tables["findings"], dictionary),
        *_lost_variables(kept, tables["findings"]),
        *_ids_that_may_have_lost_zeros(tables["participants"]),
        *_ids_that_name_scans(tables["participants"]),
        *site_cautions(tables[SCANS.name]),
        *(note for name in analysed for note in repeated_measurements(tables[name])),
    ]


def _other_units(kept: dict[str, pl.Series], found: pl.DataFrame, dictionary: Dictionary) -> list[str]:
    """Point out the variables whose median, rejected values included, would be usual in another unit."""
    rejected = found.filter(pl.col("reason") == "out of range").select(
        "variable", pl.col("value").cast(float, strict=False)
    )
    suspects: dict[tuple[str, str], list[str]] = {}
    any_rejected = set(rejected["variable"])
    for name, variable in dictionary.readable.items():
        if not variable.unit or name not in kept or not (variable.usual or name in any_rejected):
            continue
        read = pl.concat([kept[name].cast(float), rejected.filter(variable=name)["value"]])
        unit = _likelier_unit(read.filter(read > 0).median(), variable)
        if unit:
            suspects.setdefault((unit, variable.unit), []).append(name)
    return [
        f'The values of {preview(names)} look like {unit}, not {own}. If so, map them with unit = "{unit}".'
        for (unit, own), names in suspects.items()
    ]


def _likelier_unit(median: object, variable: Variable) -> str | None:
    bounds = variable.usual or variable.plausible
    if not isinstance(median, float) or bounds is None or bounds[0] <= median <= bounds[1]:
        return None
    return next((unit for unit, factor in variable.units.items() if bounds[0] <= median * factor <= bounds[1]), None)


def _lost_variables(kept: dict[str, pl.Series], found: pl.DataFrame) -> list[str]:
    """Point out the variables that lost more values than they kept."""
    lost = found.filter(pl.col("reason") != "superseded").drop_nulls("variable")
    counts = lost.group_by("variable", "reason").agg(pl.len(), pl.col("detail").min()).sort("variable", "reason")
    surviving = {name: column.count() for name, column in kept.items()}
    mostly = counts.filter(pl.col("len") > pl.col("variable").replace_strict(surviving, default=None))
    return [
        f"Most values of {preview(group['variable'])} were set aside: {reason}"
        + (f" ({group['detail'][0]})." if group["detail"][0] else ".")
        for (reason,), group in mostly.group_by("reason", maintain_order=True)
    ]


def _ids_that_may_have_lost_zeros(participants: pl.DataFrame) -> list[str]:
    if not loose(participants["participant_id"]).is_duplicated().any():
        return []
    return [
        "Some participant ids differ only by leading zeros, separators or letter case, and count as different people. "
        "A spreadsheet may have changed them in one of the files."
    ]


def _ids_that_name_scans(participants: pl.DataFrame) -> list[str]:
    ids = participants["participant_id"]
    people = ids.str.extract(r"\.long\.(.+)$").fill_null(ids.str.extract(r"^(.+)[_/]ses-"))
    if not people.drop_nulls().is_duplicated().any():
        return []
    return [
        "Some participant ids are the names of scans, with `ses-` or `.long.`, so one person counts as several and can "
        "fall on both sides of a split. Give participant_id a `pattern` that finds the person, and map visit_id."
    ]
