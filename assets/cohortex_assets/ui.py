"""Serve the Dagster UI for a study, and keep what it shows true."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import dagster as dg
from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

from cohortex.errors import CohortexError
from cohortex.pipeline.plan import check_freshness, plan
from cohortex.study import StudyFile
from cohortex_assets import definitions
from cohortex_assets.graph import StudyGraph
from cohortex_assets.instance import home_for_services, open_instance
from cohortex_assets.report_server import LOOPBACK, report_server, report_url
from cohortex_assets.sync import refresh_and_sync

_SHORTEST_PAUSE_SECONDS = 2
# However long a look at the downloads takes, looking uses a small share of one core.
_PAUSE_PER_SECOND_OF_WORK = 10


def serve(study: StudyFile, port: int, tell: Callable[[str], None]) -> int:
    """Listen on loopback until interrupted. Return the exit code of Dagster's services."""
    _require_free(port)
    # Being told to stop must also stop the services.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), report_server(study) as reports, open_instance(study) as instance:
        threading.Thread(target=reports.serve_forever, daemon=True).start()
        tell(f"Open http://{LOOPBACK}:{port} once Dagster has started. Ctrl-C stops it.")
        tell(f"The reports are at {report_url(study, 'index.html')}")
        monitor = _Monitor(StudyGraph(study, plan(study)), instance, port, tell)
        with _dagster_services(study, port) as services:
            while services.poll() is None:
                started = time.process_time()
                monitor.look()
                pause = (time.process_time() - started) * _PAUSE_PER_SECOND_OF_WORK
                time.sleep(max(pause, _SHORTEST_PAUSE_SECONDS))
        return services.returncode
    return 0


class _Monitor:
    """Notices changes to the study file, the downloads and the store, and passes them on. It makes nothing."""

    def __init__(self, graph: StudyGraph, instance: dg.DagsterInstance, port: int, tell: Callable[[str], None]) -> None:
        self._graph = graph
        self._instance = instance
        self._client = DagsterGraphQLClient(LOOPBACK, port)
        self._tell = tell
        self._loaded = graph.definitions_digest()
        self._passed_on: object = None
        self._problem = ""

    def look(self) -> None:
        try:
            graph = self._graph.reloaded()
            store = graph.study.store
            reasons = check_freshness(graph.steps, store.current_snapshots()).reasons
            state = [graph.inputs_digest(), reasons, store.current()]
            # The store is locked only when there is something to pass on.
            if state != self._passed_on and refresh_and_sync(self._instance, graph):
                self._passed_on = state
        except Exception as error:
            # A file that is being edited is often wrong for a while. Other errors' messages can quote participants.
            is_safe = isinstance(error, CohortexError)
            problem = str(error) if is_safe else f"Changes cannot be followed at the moment: {type(error).__name__}."
            if problem != self._problem:
                self._tell(problem)
            self._problem = problem
            return
        self._problem = ""
        if graph.definitions_digest() != self._loaded:
            # If Dagster is still starting, the next look tries again.
            with suppress(DagsterGraphQLClientError):
                self._client.reload_repository_location(definitions.__name__)
                self._loaded = graph.definitions_digest()


def _require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CohortexError(f"Port {port} cannot be used: {cause}. Choose another with --port.") from None


@contextmanager
def _dagster_services(study: StudyFile, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """Run Dagster's web server, and the daemon that its sensors need."""
    with home_for_services(study) as home:
        variables = {
            "DAGSTER_HOME": str(home),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            definitions.STUDY_VARIABLE: str(study.folder),
        }
        options = ["--host", LOOPBACK, "--port", str(port), "--module-name", definitions.__name__]
        # Dagster recommends `dg dev`, which pins an older Dagster.
        python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded"]
        command = [*python, "-m", "dagster", "dev", "--log-level", "warning", *options]
        with subprocess.Popen(command, cwd=home, env=os.environ | variables) as services:
            try:
                yield services
            finally:
                services.terminate()
                services.wait()
