"""Take apart the names of scans: the folders around them, and the base of the longitudinal stream."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from posixpath import basename, dirname, join

_LONG = ".long."


@dataclass(frozen=True)
class ScanName:
    path: str
    """The scan's folders and name, without the ending `.long.BASE`."""
    session: str
    """The shortest name that tells its session from the others. It is the same in both streams."""
    base: str | None
    """The base of a longitudinal scan, which stands for one person."""


def shortened(paths: Iterable[str]) -> dict[str, str]:
    """Drop the folders of each path whose last part is enough to tell it from the others."""
    distinct = set(paths)
    uses = Counter(map(basename, distinct))
    enough = {name for name, count in uses.items() if count == 1 and not name.startswith("ses-")}
    return {path: basename(path) if basename(path) in enough else path for path in distinct}


def parse_names(names: Iterable[str]) -> dict[str, ScanName]:
    """Parse the names of all a cohort's scans, each a path with forward slashes."""
    paths, bases = {}, {}
    for name in names:
        timepoint, _, base = basename(name).partition(_LONG)
        paths[name] = join(dirname(name), timepoint)
        if base:
            bases[name] = join(dirname(name), base)

    # Each stream may have a folder of its own, so a name is repeated only if it is so within one stream.
    long = shortened(paths[name] for name in bases)
    cross = shortened(path for name, path in paths.items() if name not in bases)
    repeated = {basename(short) for short in (*long.values(), *cross.values()) if "/" in short}
    short_bases = shortened(bases.values())
    return {
        name: ScanName(
            path, path if basename(path) in repeated else basename(path), short_bases.get(bases.get(name, ""))
        )
        for name, path in paths.items()
    }


def sessions_by_base(names: dict[str, ScanName]) -> dict[str, dict[str, str]]:
    """Return each base's sessions, with the full names of their longitudinal scans.

    A base is made again when a person gains a session, so the bases with most sessions come first.
    """
    bases: dict[str, dict[str, str]] = defaultdict(dict)
    for full, name in sorted(names.items()):
        if name.base:
            bases[name.base][name.session] = full
    return dict(sorted(bases.items(), key=lambda base: -len(base[1])))
