"""Find a field's columns, however the export spells its header."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cohortex import Column, SourceError, Table, column
from cohortex_ukb.titles import BLOOD_CHOLESTEROL, BRAIN_TITLE, DIETARY_CHOLESTEROL, LAST_INSTANCE_OF_BLOOD, field_of

EID = column("eid", "f.eid", "n_eid", "participant.eid", "Participant ID")

_SPELLINGS = (
    # The Research Analysis Platform: p31, p21003_i2, participant.p4080_i0_a1
    re.compile(r"(?:participant[._ ])?p(\d+)(?:[._ ]i(\d+))?(?:[._ ]a(\d+))?", re.IGNORECASE),
    # ukbconv, and what R makes of it: 31-0.0, f.31.0.0, n_31_0_0, ts_53_0_0, X31.0.0, sex_f31_0_0
    re.compile(r"(?:f\.|x|n_|t?s_|\w+_f)?(\d+)[-._](\d+)[._](\d+)", re.IGNORECASE),
)
_SHORTHAND = re.compile(r"(\d+)(?:_i(\d+))?(?:_a(\d+))?")
_SQL_WORD = re.compile(r"'[^']*'|\"[^\"]*\"|\b[^\W\d]\w*")
_TITLED = re.compile(r"(.+?)(?: \| Instance (\d+))?(?: \| Array (\d+))?")


class Place(NamedTuple):
    """Where a column stands in its field."""

    instance: int
    array: int


class Fields:
    """The columns of one table, by field. An instance or array that the header leaves out is 0."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._places: dict[str, dict[Place, str]] = defaultdict(dict)
        self._is_titled = table.has("Participant ID") and not any(map(_parsed, table.columns))
        for name in table.columns:
            if parts := _titled(name) if self._is_titled else _parsed(name):
                field, instance, array = parts
                place = Place(int(instance or 0), int(array or 0))
                # The table itself refuses a name that it has twice, if that column is wanted.
                if self._places[field].setdefault(place, name) != name:
                    raise SourceError(f"{table.file} has both {self._places[field][place]} and {name}. Remove one.")
        if self._is_titled and any(map(BRAIN_TITLE.match, table.columns)):
            raise SourceError(
                f"{table.file} names its columns by title, and the Desikan and DKT atlases have the same titles. "
                "Export it again with the header style FIELD-NAME."
            )
        instances_of_cholesterol = [place.instance for place in self._places.get(BLOOD_CHOLESTEROL, ())]
        if self._is_titled and max(instances_of_cholesterol, default=0) > LAST_INSTANCE_OF_BLOOD:
            # The space that marks the dietary field's title has been tidied away.
            self._places[DIETARY_CHOLESTEROL] = self._places.pop(BLOOD_CHOLESTEROL)

    @property
    def is_export(self) -> bool:
        return any(field.isdigit() for field in self._places)

    @property
    def is_titled(self) -> bool:
        return self._is_titled

    @property
    def instances(self) -> list[int]:
        return sorted({place.instance for places in self._places.values() for place in places})

    def find(self, name: str, instance: int | None = None) -> dict[Place, str]:
        """Return the columns that a name stands for, within one instance if that is given, the latest first."""
        parts = _parsed(name) or _groups(_SHORTHAND, name) or _titled(name)
        field, named_instance, named_array = parts or ("", None, None)
        places = self._places.get(field, {})
        return {
            place: places[place]
            for place in sorted(places, key=lambda place: (-place.instance, place.array))
            if instance in (None, place.instance)
            and place.instance == int(named_instance or place.instance)
            and place.array == int(named_array or place.array)
        }

    def bind(self, way: Column, instance: int) -> Column | None:
        """Return a way with its fields replaced by one instance's columns, or None if the table lacks them."""
        found = {names[0]: self._first_of(names, instance) for names in way.inputs}
        if not any(found.values()):
            return None
        # A researcher's own column may stand beside fields in an expression.
        found |= {name: [name] for name in found if not found[name] and self._is_own(name)}
        if way.mean:
            return way.model_copy(update={"mean": tuple(name for names in found.values() for name in names)})
        if not all(found.values()):
            return None
        if arrayed := next((name for name, columns in found.items() if len(columns) > 1), None):
            raise SourceError(
                f"Field {arrayed} has several columns an instance in {self._table.file}. In the cohort's columns "
                f'table, name one of them ("{arrayed}_a1") or take their mean (mean = "{arrayed}").'
            )
        if way.expr is None:
            return way.model_copy(update={"column": tuple(found[way.column[0]])})
        spelt = {name: f'"{columns[0]}"' for name, columns in found.items()}
        expr = _SQL_WORD.sub(lambda word: spelt.get(word[0].strip('"'), word[0]), way.expr)
        return Column(**way.model_dump() | {"expr": expr})

    def each_array(self, way: Column, instance: int) -> list[Column]:
        """Bind a way as `bind` does, but give a way for each array where it names a field that has several."""
        if way.column:
            return [way.model_copy(update={"column": (name,)}) for name in self._first_of(way.column, instance)]
        bound = self.bind(way, instance)
        return [bound] if bound else []

    def serves(self, ways: Sequence[Column]) -> bool:
        return any(self.each_array(way, instance) for way in ways for instance in self.instances)

    def _first_of(self, names: tuple[str, ...], instance: int) -> list[str]:
        return next((list(found.values()) for name in names if (found := self.find(name, instance))), [])

    def _is_own(self, name: str) -> bool:
        return name in self._table.columns and not self.find(name)


_Parts = tuple[str, str | None, str | None]


def _groups(pattern: re.Pattern[str], name: str) -> _Parts | None:
    found = pattern.fullmatch(name)
    return (found[1], found[2], found[3]) if found else None


def _parsed(name: str) -> _Parts | None:
    return next((parts for pattern in _SPELLINGS if (parts := _groups(pattern, name))), None)


def _titled(name: str) -> _Parts | None:
    parts = _groups(_TITLED, name)
    return parts and (field_of(parts[0]), parts[1], parts[2])
