"""Files that remember what took a while to work out. They only save time, so any may be missing or unwritable."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from cohortex.store.files import replacing


def recall(memory: Path | None) -> Any:
    """Return what was remembered, or None."""
    try:
        return json.loads(memory.read_bytes()) if memory else None
    except (OSError, ValueError):
        return None


def remember(memory: Path | None, value: Any) -> None:
    if memory:
        with suppress(OSError), replacing(memory, durable=False) as draft:
            draft.write_text(json.dumps(value), encoding="utf-8")
