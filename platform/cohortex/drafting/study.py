"""Draft a whole study file from one download."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cohortex.drafting.text import table_text
from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.tables.reader import Reader

_HEADING = """\
# A cohortex study, drafted by `cohortex init --from`. Paths start from this file's folder.
# Read each line, and settle those in comments. `cohortex check` then says which scorers the cohort can feed.
"""


def draft_study(source: Path, adapter: type[Adapter], reader: Reader) -> str:
    """Return the text of a study file, for the reader's folder, whose one cohort is the file or folder `source`."""
    settings = adapter.draft(source, reader)
    if isinstance(settings["path"], Path) and reader.folder.is_relative_to(settings["path"]):
        raise SourceError(f"The study would lie inside its own download, {source}. Give the study a folder beside it.")
    name = adapter.name if adapter.names_a_cohort else _cohort_name(source)
    entry = {"adapter": adapter.name, **settings, **reader.options.model_dump(exclude_none=True)}
    return "\n".join([_HEADING, *table_text(f"cohorts.{name}", entry, reader.folder), ""])


def recognised_adapter(source: Path, adapters: Iterable[type[Adapter]], reader: Reader) -> type[Adapter]:
    """Return the adapter that knows the most files of a download.

    A cohort's own adapter comes first, since its download may hold scans or photographs that others know too.
    """
    offers = []
    for adapter in adapters:
        # What is wrong with the files is for the chosen adapter to say.
        with suppress(SourceError):
            if (known := adapter.recognise(source, reader)) is not None:
                offers.append(((known > 0, adapter.names_a_cohort, known), adapter))
    if not offers:
        raise SourceError(f"No adapter recognises {source}. `cohortex init` alone writes a study file to fill in.")
    return max(offers, key=lambda offer: offer[0])[1]


def _cohort_name(source: Path) -> str:
    words = re.findall(r"[a-z0-9]+", source.name.partition(".")[0].lower())
    return "_".join(words)[:40] or "cohort"
