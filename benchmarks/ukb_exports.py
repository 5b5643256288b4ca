"""Large UK Biobank exports of invented people, about as sparse as the whole cohort's."""

from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from cohortex_ukb.invented import FIRST_EID, Field, draw, fields
from cohortex_ukb.simulator import DIALECTS, Dialect, column_name, export

# Roughly the shares of the half million who came to each instance.
ATTENDANCE = {0: 1.0, 1: 0.04, 2: 0.15, 3: 0.02}
ILLNESS_ARRAYS, QUALIFICATION_ARRAYS = 37, 6
DISTINCT_PEOPLE = 20_000


def write_export(path: Path, rows: int, columns: int, dialect: str) -> None:
    """Write every field that the adapter reads, scattered among others. Beyond 20,000 people repeat under new ids."""
    style, random = DIALECTS[dialect], np.random.default_rng(0)
    people = min(rows, DISTINCT_PEOPLE)
    lot = random.random(people)
    came = {instance: lot < share for instance, share in ATTENDANCE.items()} | {
        1: random.random(people) < ATTENDANCE[1]
    }
    drawn = draw(people, seed=0).with_columns(pl.Series(f"came_{instance}", flags) for instance, flags in came.items())
    wanted = export(drawn, [_at_full_width(field, random, people) for field in fields()], style).drop(style.eid)
    others = _other_fields(columns - 1 - wanted.width, came, style, random)
    order = np.argsort(np.concatenate([np.linspace(0, 1, wanted.width), np.linspace(0, 1, len(others))]))
    listed = [*wanted, *others]
    table = pl.DataFrame([listed[position] for position in order])

    quote = '"' if style.quoting == "always" else ""
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{quote}{style.eid}{quote}," + table.head(0).write_csv(quote_style=style.quoting))
        lines = table.write_csv(include_header=False, quote_style=style.quoting).splitlines(keepends=True)
        file.writelines(f"{quote}{FIRST_EID + row}{quote},{lines[row % people]}" for row in range(rows))


def _at_full_width(field: Field, random: np.random.Generator, people: int) -> Field:
    """Give the fields with several answers all their arrays, the later ones ever emptier."""
    if not isinstance(field.values, dict) or field.number not in (6138, 20002):
        return field
    width, codes = (ILLNESS_ARRAYS, (1066, 1260)) if field.number == 20002 else (QUALIFICATION_ARRAYS, (4, 7))
    answers = pl.Series(random.geometric(0.35, people))
    more = {
        array: pl.when(pl.col(f"came_{field.instance}") & (answers > array)).then(
            pl.Series(random.integers(*codes, people))
        )
        for array in range(len(field.values), width)
    }
    return Field(field.number, field.values | more, field.labels, field.instance)


def _other_fields(
    columns: int, came: dict[int, np.ndarray], style: Dialect, random: np.random.Generator
) -> list[pl.Series]:
    """Half are asked of nearly everyone who comes and half of few. A third are measurements, and the rest codes."""
    people = len(came[0])
    pool = []
    for kind in range(60):
        share = random.uniform(0.8, 1) if kind % 2 else random.uniform(0, 0.2)
        values = random.normal(50, 10, people).round(3) if kind % 3 == 0 else random.integers(0, 7, people)
        answered = random.random(people) < share
        pool.append(
            {at: pl.Series(values).scatter(np.flatnonzero(~(flags & answered)), None) for at, flags in came.items()}
        )
    cells = (
        pool[number % len(pool)][instance].alias(column_name(style, number, instance, None))
        for number in count(200_000)
        for instance in came
    )
    return [next(cells) for _ in range(columns)]
