"""Serve the Dagster UI for a study."""

import os

import dagster as dg
from dagster_webserver.cli import dagster_webserver

from cohortex.study import StudyFile
from cohortex_assets import definitions
from cohortex_assets.home import dagster_home, open_instance


def serve(study: StudyFile, port: int) -> None:
    """Listen on loopback until interrupted."""
    home = str(dagster_home(study))
    with open_instance(study) as instance:
        reference = dg.serialize_value(instance.get_ref())
    os.environ |= {
        "DAGSTER_HOME": home,
        "DAGSTER_DISABLE_TELEMETRY": "1",
        definitions.STUDY_VARIABLE: str(study.folder),
    }
    options = {
        "--host": "127.0.0.1",
        "--port": str(port),
        "--module-name": definitions.__name__,
        "--working-directory": home,
        "--instance-ref": reference,
    }
    dagster_webserver.main([part for option in options.items() for part in option], "dagster-webserver")
