"""The contract of a cohort adapter."""

import datetime as dt
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, final

from pydantic import NonNegativeInt, field_validator

from cohortex.errors import PluginError
from cohortex.settings import StudyPath
from cohortex.tables.files import SIMULATED_MARKER, find_tables
from cohortex.tables.mapping import Columns
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records
from cohortex.tables.source import TextOptions


class Adapter(TextOptions, ABC):
    """Reads one kind of cohort download.

    Its fields are the settings of a `[cohorts.NAME]` table. It knows its cohort's files and nothing of the store or of
    any scorer: the platform checks the values, settles duplicates and matches scans and forms to visits.
    """

    name: ClassVar[str]
    """What `adapter = "..."` calls it."""
    customary_date_format: ClassVar[str | None] = None
    """How the cohort's own downloads write dates such as 03/04/2020."""
    names_a_cohort: ClassVar[bool] = True
    """Whether all its downloads are of one cohort, so that two of them may hold the same people."""
    demo_size: ClassVar[int] = 400
    """How many people `cohortex simulate` invents."""
    paper_size: ClassVar[int] = 1000
    """How many the papers had."""
    simulated_columns: ClassVar[dict[str, str]] = {}
    """The lines of `columns` that a study of the simulator's files needs."""

    path: StudyPath
    """The download."""
    columns: Columns = {}
    """Where variables come from, beyond or instead of what the adapter knows."""
    window_days: NonNegativeInt = 183
    """How far a scan or form may lie from the visit that it joins."""
    records_end: dt.date | None = None
    """The date up to which records of dementia and death are complete, such as `2022-10-31`. Follow-up ends there."""
    withdrawn: StudyPath | None = None
    """A file of participant ids, one a line. These people are removed from everything stored, old snapshots too."""
    simulated: bool = False
    """Whether the people are invented. A folder that holds `SIMULATED.txt` needs no such line."""

    @field_validator("records_end", mode="before")
    @classmethod
    def _whole_date(cls, given: object) -> object:
        """Refuse a bare number, which pydantic would read as seconds since 1970."""
        if given is None or isinstance(given, dt.date):
            return given
        try:
            return dt.date.fromisoformat(str(given))
        except ValueError:
            raise ValueError("write a date as year, month and day, such as 2022-10-31.") from None

    @final
    def paths(self) -> list[Path]:
        """Return the `path` setting as a list, since an adapter may let it name several places."""
        return [self.path] if isinstance(self.path, Path) else list(self.path)

    def files(self) -> list[Path]:
        """Return every file that `read` may open. The cohort is read again when one of them changes."""
        return find_tables([self.path], recursive=True)

    def listing(self) -> list[str]:
        """Return the names of files whose presence matters but whose contents do not, such as photographs."""
        return []

    def withdrawal_lists(self) -> list[Path]:
        """Return the withdrawal lists that lie in the download itself, each a file with an id a line.

        The platform treats them exactly as the `withdrawn` setting, so `read` need not leave these people out.
        """
        return []

    def stored_id(self, written: str) -> str:
        """Return the `participant_id` that an id on a withdrawal list stands for.

        Override this if the cohort has a second way of writing its ids, and return any other text unchanged. It must
        not open the download, because withdrawals are carried out even when the download is offline.
        """
        return written

    def is_simulated(self) -> bool:
        """Tell whether the setting says so, or a simulator left its marker in the download's folder."""
        folders = [path if path.is_dir() else path.parent for path in self.paths()]
        return self.simulated or any((folder / SIMULATED_MARKER).is_file() for folder in folders)

    @classmethod
    def recognise(cls, path: Path, reader: Reader) -> int | None:
        """Return how many of the files at `path` are in this adapter's own layout, or None if it cannot read them.

        `cohortex init --from` chooses the adapter that knows the most. One that can read any table returns 0.
        """
        return None

    @classmethod
    def draft(cls, path: Path, reader: Reader) -> dict[str, Any]:
        """Return the settings that read a download which it has recognised. `draft_tables` gives those of a table."""
        return {"path": path}

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int) -> None:
        """Write invented people into an empty folder, in the cohort's own layout. See `Population`."""
        raise PluginError(f"The adapter {cls.name} has no simulator.")

    @final
    @classmethod
    def write_simulated(cls, folder: Path, people: int, seed: int = 0) -> None:
        """Simulate a download, and mark it so that no result from it can pass for a real one."""
        folder.mkdir(parents=True, exist_ok=True)
        notice = f"The people in this folder are invented ({cls.name} layout, seed {seed}). Keep this file with them.\n"
        (folder / SIMULATED_MARKER).write_text(notice, encoding="utf-8")
        cls.simulate(folder, people, seed)

    @classmethod
    def simulated_entry(cls, cohort: str, path: str) -> str:
        """Return the lines of a study file that read what the simulator wrote to `path`."""
        columns = "".join(f"columns.{name} = {json.dumps(column)}\n" for name, column in cls.simulated_columns.items())
        return f'[cohorts.{cohort}]\nadapter = "{cls.name}"\npath = {json.dumps(path, ensure_ascii=False)}\n{columns}'

    @abstractmethod
    def read(self, reader: Reader) -> Iterable[Records]:
        """Give the cohort's rows as harmonised variables, in any order and as many parts as is convenient."""
