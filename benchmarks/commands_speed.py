"""Everything that users call, on a small study and on one of the papers' sizes, and the quickest against 0.1.0."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from papers_study import cost, cost_of_line, edit, write_study
from released import REPOSITORY, released_python
from targets import at_least, fastest, finish

TODAY = sys.executable
EVALUATE = "evaluate people.csv --score risk --truth dementia"
LIBRARIES = "numpy, polars, pydantic.main, click"
SCORE_A_FRAME = """
import sys, cohortex, polars
cohortex.load_bundle("amyloid.cohortex").score(polars.read_csv("people.csv"))
"""
LAUNCH = """
mutation {
  launchRun(executionParams: {selector: {
    repositoryLocationName: "%s", repositoryName: "__repository__", jobName: "everything"
  }}) { ... on LaunchRunSuccess { run { runId } } }
}
"""


def write_people(folder: Path, people: int) -> None:
    random = np.random.default_rng(people)
    dementia = random.random(people) < 0.3
    columns = {
        "participant_id": [f"P{number}" for number in range(people)],
        "risk": 1 / (1 + np.exp(1.5 - 1.5 * dementia + random.normal(size=people))),
        "dementia": dementia.astype(int),
        "age": random.uniform(55, 90, people).round(1),
        "sex": random.choice(["male", "female"], people),
        "recall_z": (random.normal(size=people) - dementia).round(2),
    }
    pl.DataFrame(columns).write_csv(folder / "people.csv")


def against_the_release(folder: Path) -> None:
    write_people(folder, 300)
    zipfile.ZipFile(REPOSITORY / "tests" / "releases" / "0.1.0.zip").extract("amyloid.cohortex", folder)
    lines = {
        "evaluate on 300 rows": (EVALUATE, f"{LIBRARIES}, rich.table, scipy.special"),
        "one person from a bundle": (
            "amyloid amyloid.cohortex --age 70 --value mmse=28",
            f"{LIBRARIES}, sqlglot.dialects.duckdb",
        ),
    }
    for name, (line, libraries) in lines.items():
        contenders = [partial(cost, python, *line.split(), folder=folder) for python in (released_python(), TODAY)]
        importing = partial(
            cost_of_line, [TODAY, "-c", f"import gc; gc.disable(); import {libraries}; gc.freeze()"], folder
        )
        before, now, imports = fastest(*contenders, importing, rounds=5)
        print(f"{name}: {before:.2f} s in the release, {now:.2f} s today, and {imports:.2f} s to import its libraries")
        at_least(f"{name}, times as fast as the release", before / now, 3)


def every_interface(folder: Path, times: float, rows: int) -> dict[str, float]:
    """Return the seconds that each takes, on a study of some times the papers' sizes and a table of some rows."""

    def command(line: str) -> float:
        return cost(TODAY, *line.split(), folder=folder).seconds

    def python(script: str) -> float:
        return cost_of_line([TODAY, "-c", script], folder).seconds

    write_study(folder, times)
    for_the_ui = shutil.copytree(folder, folder.with_name(f"{folder.name}-ui"))
    write_people(folder, rows)
    seconds = {"check": command("check"), "Study.run": python("import cohortex; cohortex.Study.load().run()")}
    seconds["Study.run, unchanged"] = python("import cohortex; cohortex.Study.load().run()")
    seconds["materialising from the UI"] = materialise_from_the_ui(for_the_ui)

    edit(folder, '"amyloid_trees"', '"amyloid_trees"\nseed = 1')
    command("run")
    command("export scores scores.parquet")
    person = pl.read_parquet(folder / "scores.parquet").filter(model="ad", cohort="ukb").drop_nulls("score")
    command("bundle amyloid amyloid.cohortex")
    return seconds | {
        "sql": cost(TODAY, "sql", "SELECT model, avg(score) FROM scores GROUP BY ALL", folder=folder).seconds,
        "export scores, CSV": command("export scores scores.csv"),
        "export scores, Excel": command("export scores scores.xlsx"),
        "diff": command("diff"),
        "explain": command(f"explain ad ukb {person['participant_id'][0]} --out person.html"),
        "paper": command("paper ad paper"),
        "evaluate": command(EVALUATE),
        "evaluate --report": command(f"{EVALUATE} --report report.html"),
        "init --from": command("init drafted --from people.csv"),
        "scoring a table from a bundle": python(SCORE_A_FRAME),
    }


def materialise_from_the_ui(folder: Path) -> float:
    """Return the seconds from asking a UI that is already open for a run, to that run's success."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(query: str) -> Any:
        body = json.dumps({"query": query}).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request) as answer:
            return json.load(answer)["data"]

    line = [TODAY, "-m", "cohortex", "ui", "--port", str(port)]
    server = subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        repositories = []
        while not repositories and server.poll() is None:
            time.sleep(1)
            try:
                found = ask("{ repositoriesOrError { ... on RepositoryConnection { nodes { location { name } } } } }")
            except OSError:
                continue
            repositories = found["repositoriesOrError"]["nodes"]

        start = time.perf_counter()
        run_id = ask(LAUNCH % repositories[0]["location"]["name"])["launchRun"]["run"]["runId"]
        status = ""
        while status not in ("SUCCESS", "FAILURE"):
            time.sleep(0.5)
            status = ask(f'{{ runOrError(runId: "{run_id}") {{ ... on Run {{ status }} }} }}')["runOrError"]["status"]
        if status == "FAILURE":
            sys.exit("The run from the UI failed.")
        return time.perf_counter() - start
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        against_the_release(Path(scratch))
        small = every_interface(Path(scratch, "small"), 0.3, 300)
        large = every_interface(Path(scratch, "large"), 1, 500_000)
    print(f"{'seconds':32}{'small':>8}{'large':>8}")
    for name in small:
        print(f"{name:32}{small[name]:8.1f}{large[name]:8.1f}")
    finish()


if __name__ == "__main__":
    main()
