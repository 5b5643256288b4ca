"""Serve a study's reports to this computer, so that Dagster can link to them. A browser follows no link to a file."""

import os
import zlib
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote, urlsplit

from cohortex.errors import CohortexError
from cohortex.study import StudyFile

LOOPBACK = "127.0.0.1"
PORT_VARIABLE = "COHORTEX_REPORTS_PORT"
# Below the ports that operating systems hand out themselves.
_PORTS = range(20_000, 30_000)


def report_url(study: StudyFile, page: str) -> str:
    return f"http://{LOOPBACK}:{_port(study)}/{quote(page)}"


def report_server(study: StudyFile) -> ThreadingHTTPServer:
    """Return a server of the study's `reports/` folder that is listening, but not yet serving."""
    try:
        return ThreadingHTTPServer((LOOPBACK, _port(study)), partial(_Handler, directory=study.reports))
    except OSError as error:
        raise CohortexError(
            f"The reports cannot be served on port {_port(study)}: {error.strerror}. They may be served already. "
            f"If not, set {PORT_VARIABLE} to another port."
        ) from None


def _port(study: StudyFile) -> int:
    """A study always has the same port, so that the links of earlier runs go on working."""
    chosen = os.environ.get(PORT_VARIABLE)
    if not chosen:
        return _PORTS[zlib.crc32(os.fsencode(study.folder)) % len(_PORTS)]
    if not chosen.isdecimal() or not 0 < int(chosen) < 1 << 16:
        raise CohortexError(f"{PORT_VARIABLE} must be a port from 1 to 65535, not '{chosen}'.")
    return int(chosen)


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        # Another site could otherwise read the reports, by pointing its own name at this computer.
        if urlsplit(f"//{self.headers.get('Host', '')}").hostname not in (LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return None
        return super().send_head()

    def end_headers(self) -> None:
        # A cached page would lack the banner that it gains when it becomes stale.
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing for a request."""
