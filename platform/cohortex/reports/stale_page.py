"""Mark a finished page as out of date."""

import html
import re

_STYLE = "max-width:none;padding:.6rem .8rem;border:2px solid #a4262c;background:#fde7e9;color:#7a1318"


def marked_stale(page: str, reason: str) -> str:
    """Put a banner at the top of an HTML page, and the word in its title. A plugin's own pages get them too."""
    banner = (
        f'<p role="alert" style="{_STYLE}"><strong>Stale: do not quote these figures.</strong> This page is out of '
        f"date, because {html.escape(reason)}. <code>cohortex run</code> brings it up to date.</p>"
    )
    page = page.replace("<title>", "<title>Stale: ", 1)
    body = re.search(r"<body\b[^>]*>", page, re.IGNORECASE)
    start = body.end() if body else 0
    return page[:start] + banner + page[start:]
