"""What an adapter found in a download, for `cohortex check` and the harmonisation report."""

from pydantic import BaseModel


class TableFound(BaseModel):
    table: str
    file: str
    lacking: dict[str, str] = {}
    """For each variable that the table should give and does not, the columns sought and the nearest that it has."""


class Inventory(BaseModel):
    found: list[TableFound] = []
    missing: dict[str, str] = {}
    """The tables that are not in the download, each with what it would give."""
    unrecognised: dict[str, str] = {}
    """The files that were not read, each with the reason."""
