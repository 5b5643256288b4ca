"""Tell whose each scan is, and from which visit, by its name."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from posixpath import basename

import polars as pl

from cohortex import Reader, SourceError
from cohortex.freesurfer import ScanName, parse_names, sessions_by_base

_BIDS_PERSON = re.compile(r"(?:^|/)(sub-[A-Za-z0-9]+)(?=[/_]|$)")
_BIDS_SESSION = re.compile(r"([^/]+)[/_](ses-[A-Za-z0-9]+)(?=[/_]|$)")
_OWNERS = dict.fromkeys(("name", "scan_id", "participant_id", "visit_id"), pl.String)


@dataclass(frozen=True)
class _Link:
    """What a scan's name says. `hints` are the parts of the name that may be its visit."""

    scan_id: str
    person: str
    visit: str | None = None
    hints: tuple[str, ...] = ()


class Owners:
    """Links scans to the `people` of a cohort's table, which has no rows where there is no table."""

    def __init__(self, people: pl.DataFrame, pattern: str | None) -> None:
        self._pattern = re.compile(pattern) if pattern else None
        self._ids = set(people["participant_id"].drop_nulls())
        self._by_scan_id = dict(_pairs(people, "scan_id"))
        self._visits = {(person, _bare(person, visit)): visit for visit, person in _pairs(people, "visit_id")}

    def of(self, scans: Iterable[str], reader: Reader) -> pl.DataFrame:
        """Return the `scan_id`, `participant_id` and `visit_id` of each `name`."""
        links = self._links(parse_names(scans), reader)
        scans_read = {(link.person, link.scan_id) for link in links.values() if link.visit or link.hints}
        counts = Counter(person for person, _ in scans_read)
        rows = [
            (full, link.scan_id, link.person, self._visit(link, is_only_scan=counts[link.person] == 1))
            for full, link in links.items()
        ]
        owners = pl.DataFrame(rows, _OWNERS, orient="row")
        if self._ids and not self._visits:
            # Where the table names no visits, a lone session needs no name.
            return owners.with_columns(
                pl.when(pl.col("visit_id").n_unique().over("participant_id") > 1).then("visit_id")
            )
        return owners

    def _links(self, names: dict[str, ScanName], reader: Reader) -> dict[str, _Link]:
        bases = sessions_by_base(names)
        base_of = _first_bases(bases)
        links = {}
        for full, name in names.items():
            link = self._link(full, name, base_of.get(name.session))
            if link is None and "/" in name.path:
                reader.note(
                    "Some scans lie in nested folders whose names do not say whose they are, so each counts as a "
                    "person of its own. If a folder holds one person's sessions, set id_pattern."
                )
            links[full] = link or _Link(name.session, name.session)

        people = {base: {links[full].person for full in sessions.values()} for base, sessions in bases.items()}
        if any(len(of_base) > 1 for of_base in people.values()):
            reader.note(
                "Some scans share a longitudinal base, and so are one person's, but have different participant ids. "
                "Correct the table or id_pattern, or one person can fall on both sides of a split."
            )
        # The finding about a base belongs to its sessions' person, and must go when they withdraw.
        for full, name in names.items():
            if name.session in people:
                links[full] = _Link(name.session, min(people[name.session]))
        return links

    def _link(self, full: str, name: ScanName, base: str | None) -> _Link | None:
        for spelling in (full, name.path, name.session, name.path.replace("/", "_")):
            if spelling in self._by_scan_id:
                return _Link(spelling, self._by_scan_id[spelling])
        if self._pattern:
            return self._by_pattern(self._pattern, full, name) or _by_base(name, base)

        parts = name.path.split("/")
        listed = {part for part in (full, *parts) if part in self._ids}
        if len(listed) > 1:
            raise SourceError(
                "Several of the folders around one scan are named like a participant_id. Set id_pattern to say which "
                "is the person, as in '([^/]+)/([^/]+)' for PERSON/VISIT."
            )
        if whole := listed & {full, name.session}:
            return _Link(name.session, whole.pop(), hints=tuple(parts[:-1]))
        if bids := self._by_bids_name(name):
            return bids
        if listed:
            person = listed.pop()
            return _Link(name.session, person, hints=tuple(_without(person, part) for part in parts if part != person))
        return _by_base(name, base)

    def _by_pattern(self, pattern: re.Pattern[str], full: str, name: ScanName) -> _Link | None:
        """A pattern sees the folders first only if it has a slash, and the ending `.long.BASE` only if it needs it."""
        last_part = () if "/" in pattern.pattern else (basename(name.path),)
        for text in (*last_part, name.path, full):
            if found := pattern.search(text):
                person = found[1] if pattern.groups else found[0]
                visit = found[2] if pattern.groups > 1 else None
                return _Link(name.session, person or name.session, visit)
        return None

    def _by_bids_name(self, name: ScanName) -> _Link | None:
        subject, session = _BIDS_PERSON.search(name.path), _BIDS_SESSION.search(name.path)
        found = subject or session
        if found is None:
            return None
        person, label = found[1], found[1].removeprefix("sub-")
        if person not in self._ids and label in self._ids:
            person = label
        if session:
            return _Link(name.session, person, session[2])
        return _Link(name.session, person, hints=tuple(name.path[found.end() :].split("/")[1:]))

    def _visit(self, link: _Link, *, is_only_scan: bool) -> str | None:
        """Spell a visit as the table does. A hint that the table lacks only serves to keep a person's scans apart."""
        for candidate in filter(None, (link.visit, *link.hints)):
            if listed := self._visits.get((link.person, _bare(link.person, candidate))):
                return listed
        if link.visit or is_only_scan:
            return link.visit
        return "_".join(link.hints) or None


def _first_bases(bases: dict[str, dict[str, str]]) -> dict[str, str]:
    """Return the base that names the person of each session and base. Bases that share a session are one person."""
    first: dict[str, str] = {}
    for base, sessions in bases.items():
        person = next((first[session] for session in sessions if session in first), base)
        for name in (base, *sessions):
            first.setdefault(name, person)
    return first


def _by_base(name: ScanName, base: str | None) -> _Link | None:
    if base is None:
        return None
    return _Link(name.session, base, hints=(_without(base, basename(name.path)),))


def _without(person: str, name: str) -> str:
    """Return tp1 for the person K1 and the name K1_tp1."""
    return re.sub(rf"^{re.escape(person)}[_.-](?=.)", "", name)


def _bare(person: str, visit: str) -> str:
    return _without(person, visit).removeprefix("ses-").lstrip("0")


def _pairs(people: pl.DataFrame, name: str) -> list[tuple[str, str]]:
    """Return each value of a column with its person."""
    return people.select(name, "participant_id").drop_nulls().rows() if name in people else []
