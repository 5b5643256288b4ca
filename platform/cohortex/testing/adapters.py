"""The rules for adapters."""

from collections.abc import Callable
from pathlib import Path

from cohortex.errors import PluginError
from cohortex.harmonise.adapter import Adapter
from cohortex.harmonise.cohort import Cohort, harmonise
from cohortex.scoring.privacy import holds_ids
from cohortex.settings import relative_name
from cohortex.testing.cohorts import configured, dictionary

AdapterUnderTest = Adapter | type[Adapter]
_MOST_SET_ASIDE = 0.05
_readings: list[tuple[AdapterUnderTest, Cohort]] = []


def gives_variables_of_the_dictionary(adapter: AdapterUnderTest) -> None:
    """Its records have `participant_id`, and otherwise only known variables with their types."""
    try:
        _read(adapter)
    except PluginError as error:
        raise AssertionError(str(error)) from None


def gives_unique_keys(adapter: AdapterUnderTest) -> None:
    """Its keys tell people, visits and scans apart, so that hardly any rows collide."""
    tables = _read(adapter).tables
    colliding = tables["findings"].filter(tables["findings"]["reason"].is_in(["conflict", "duplicate", "no visit"]))
    people = colliding["participant_id"].n_unique()
    assert people <= _MOST_SET_ASIDE * tables["participants"].height, f"Rows of {people} people collide:\n{colliding}"


def gives_plausible_values_in_the_right_units(adapter: AdapterUnderTest) -> None:
    """No variable looks like another unit, or loses many values to its range or its codes."""
    cohort = _read(adapter)
    assert not (units := [note for note in cohort.notes if "look like" in note]), units
    found = cohort.tables["findings"]
    lost = found.filter(found["reason"].is_in(["out of range", "not a number", "unknown code", "not a date"]))
    for (variable,), rows in lost.partition_by("variable", as_dict=True).items():
        assert rows.height <= max(_MOST_SET_ASIDE * cohort.tables["visits"].height, 1), (
            f"{variable} loses many values:\n{rows}"
        )


def reads_the_same_every_time(adapter: AdapterUnderTest) -> None:
    """A second reading gives the same tables."""
    again = harmonise(configured(adapter), Path.cwd(), dictionary())
    for name, table in _read(adapter).tables.items():
        assert table.equals(again.tables[name]), f"The {name} differ between two readings."


def lists_the_files_it_reads(adapter: AdapterUnderTest) -> None:
    """`files()` has every table that is read. A change to one that it leaves out would go unnoticed."""
    listed = {relative_name(path, Path.cwd()) for path in configured(adapter).files()}
    assert not (unlisted := set(_read(adapter).files_read) - listed), f"files() leaves out {sorted(unlisted)}."


def names_nobody_in_its_notes(adapter: AdapterUnderTest) -> None:
    """Notes and origins reach reports and logs, so they hold no participant id."""
    cohort = _read(adapter)
    said = str([cohort.notes, cohort.origins]).encode()
    assert not holds_ids(said, cohort.tables["participants"]["participant_id"]), (
        "A note or origin holds a participant id."
    )


def _read(adapter: AdapterUnderTest) -> Cohort:
    if not _readings or _readings[0][0] is not adapter:
        _readings[:] = [(adapter, harmonise(configured(adapter), Path.cwd(), dictionary()))]
    return _readings[0][1]


ADAPTER_RULES: dict[str, Callable[[AdapterUnderTest], None]] = {
    rule.__name__: rule
    for rule in (
        gives_variables_of_the_dictionary,
        gives_unique_keys,
        gives_plausible_values_in_the_right_units,
        reads_the_same_every_time,
        lists_the_files_it_reads,
        names_nobody_in_its_notes,
    )
}
