"""Tell whose a photograph is, and of which eye, from its name and its tags. Where they disagree, nobody gets it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from cohortex_checkup.folder import SUFFIXES, Clue, calendar_date
from cohortex_checkup.headers import EYES

NO_OWNER = "photograph of nobody"
TWO_OWNERS = "photograph of two people"
PATTERN_GROUPS = ("participant_id", "eye", "visit_id", "date")

_EYE_OF = {word: eye for eye, words in EYES.items() for word in words}
_EYE = rf"(?P<eye>{'|'.join(_EYE_OF)})(?:[\s_-]?eye)?"
# 12_left, 12_OD_2, RET002OD, 12左眼 (1), and left alone inside a person's folder.
_USUAL_NAME = re.compile(
    rf"(?:(?P<participant_id>.+?)(?:[\s_.-]+|(?<=\d)|(?=[左右])))?{_EYE}(?:[\s_.(-][\d\s_.()-]*|\d{{1,2}})?", re.I
)


def bare_name(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if path.suffix.lower() in SUFFIXES else path


def agreed_eye(*eyes: str | None) -> str | None:
    stated = set(eyes) - {None}
    return stated.pop() if len(stated) == 1 else None


@dataclass(frozen=True)
class Owners:
    """`listed` are the table's ids, or None where there is no table."""

    listed: Collection[str] | None
    pattern: str | None

    def read_name(self, path: PurePosixPath) -> Clue:
        """`path` starts from the folder of photographs."""
        name = bare_name(path)
        usual = _USUAL_NAME.fullmatch(name.name)
        parts = usual.groupdict() if usual else {}
        if self.pattern:
            found = re.search(self.pattern, str(path) if "/" in self.pattern else path.name)
            if not found:
                return Clue()
            parts |= {"participant_id": found[1]} | found.groupdict()
        eye = _EYE_OF.get((parts.get("eye") or "").lower())
        return Clue(parts.get("participant_id"), eye, parts.get("visit_id"), calendar_date(parts.get("date") or ""))

    def settle(self, path: PurePosixPath, tags: Clue) -> Clue | str:
        """Return whose a photograph is, or the reason that this is unknown."""
        named = self.read_name(path)
        clue = replace(named, eye=agreed_eye(named.eye, tags.eye), date=named.date or tags.date)
        if self.pattern:
            return clue if clue.participant_id else NO_OWNER

        whole, folders = bare_name(path).name, path.parent.parts
        # A number alone may be a camera's counter, so it is nobody's id where there is any other clue.
        is_counter = whole.isdigit() and bool(folders or tags.participant_id)
        whole_name = None if is_counter else whole
        if self.listed is None:
            folder = folders[-1] if folders and (named.eye or is_counter) else None
            person = tags.participant_id or named.participant_id or folder or (None if named.eye else whole_name)
        else:
            people = {
                each
                for each in (tags.participant_id, named.participant_id, whole_name, *folders)
                if each in self.listed
            }
            if len(people) > 1:
                return TWO_OWNERS
            person = people.pop() if people else tags.participant_id or named.participant_id
        return replace(clue, participant_id=person) if person else NO_OWNER
