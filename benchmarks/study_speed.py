"""The whole tabular study on simulated people, at the papers' sizes and at ten times them."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from targets import at_most, fastest, finish

COHORTS = ("adni", "nacc", "ukb", "aibl", "mcsa")
MODELS = """
[models.ad]
scorer = "mc_dropout"
train = "adni"
score = ["nacc", "ukb"]

[models.amyloid]
scorer = "amyloid_trees"
train = "adni"
score = ["aibl", "mcsa"]
"""
EMPTY_ASSETS = """
import sys
import dagster as dg
assets = [dg.asset(name=f"empty_{number}")(lambda: None) for number in range(int(sys.argv[2]))]
with dg.DagsterInstance.from_config(sys.argv[1]) as instance:
    dg.materialize(assets, instance=instance, run_config={"loggers": {"console": {"config": {"log_level": "ERROR"}}}})
"""


def simulate(folder: Path, times: int) -> int:
    """Write the study, and return its number of assets."""
    from cohortex.pipeline.plan import plan
    from cohortex.plugins import Registry
    from cohortex.study import StudyFile

    adapters, entries = Registry().adapters, []
    for seed, name in enumerate(COHORTS):
        adapters[name].write_simulated(folder / name, times * adapters[name].paper_size, seed)
        entries.append(adapters[name].simulated_entry(name, name))
    (folder / "cohortex.toml").write_text("\n".join([*entries, MODELS]))
    return len(plan(StudyFile.load(folder))) + 1


def run(folder: Path) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of `cohortex run`."""
    start = time.perf_counter()
    with (folder / "printed.txt").open("w+") as printed:
        line = [sys.executable, "-m", "cohortex", "run", "--study", folder]
        _, status, usage = os.wait4(subprocess.Popen(line, stdout=printed, stderr=printed).pid, 0)
    if status:
        sys.exit((folder / "printed.txt").read_text())
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def measure(times: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            assets = pool.submit(simulate, folder, times).result()
        seconds, gigabytes = run(folder)
        (home := folder / "dagster").mkdir()
        (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
        empty = [sys.executable, "-c", EMPTY_ASSETS, home, str(assets)]
        again, dagster = fastest(lambda: run(folder), lambda: subprocess.run(empty, check=True, capture_output=True))
    print(
        f"{times} times the papers' sizes: {seconds:.0f} s; again {again:.1f} s; {assets} empty assets {dagster:.1f} s"
    )
    at_most("peak memory in GB", gigabytes, 4)
    at_most("an unchanged run, as a multiple of Dagster's own cost", again / dagster, 2)
    return seconds


def main() -> None:
    once, tenfold = measure(1), measure(10)
    at_most("time for ten times the people, as a multiple", tenfold / once, 12)
    finish()


if __name__ == "__main__":
    main()
