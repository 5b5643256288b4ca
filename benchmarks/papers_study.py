"""The papers' study on simulated people, and what a command costs on it."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from released import released_python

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
_SIMULATE = """
import sys
from pathlib import Path
from cohortex.plugins import Registry
adapters, folder, times = Registry().adapters, Path(sys.argv[1]), float(sys.argv[2])
for seed, name in enumerate(("adni", "nacc", "ukb", "aibl", "mcsa")):
    adapters[name].write_simulated(folder / name, round(times * adapters[name].paper_size), seed)
    print(adapters[name].simulated_entry(name, name))
"""
_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    gigabytes: float
    """The peak over the command and its workers together. Pages that they share count once."""


def write_study(folder: Path, times: float = 1) -> None:
    """Write the study at some times the papers' sizes. The release simulates it, so that both can read it."""
    simulating = [released_python(), "-c", _SIMULATE, folder, str(times)]
    cohorts = subprocess.run(simulating, capture_output=True, text=True, check=True).stdout
    (folder / "cohortex.toml").write_text(cohorts + MODELS)


def append_settings(folder: Path, settings: str) -> None:
    with (folder / "cohortex.toml").open("a") as study_file:
        study_file.write(f"\n{settings}\n")


def edit(folder: Path, before: str, after: str) -> None:
    study_file = folder / "cohortex.toml"
    study_file.write_text(study_file.read_text().replace(before, after))


def cost(python: Path | str, *arguments: Path | str, folder: Path) -> Cost:
    """Run a `cohortex` command in a folder."""
    return cost_of_line([python, "-m", "cohortex", *arguments], folder)


def cost_of_line(line: Sequence[Path | str], folder: Path) -> Cost:
    has_ended = threading.Event()
    with tempfile.TemporaryFile("w+") as printed, ThreadPoolExecutor(1) as watcher:
        start, used_before = time.perf_counter(), _processor_seconds()
        process = subprocess.Popen(line, cwd=folder, stdout=printed, stderr=printed)
        peak = watcher.submit(_peak_memory, process.pid, has_ended)
        process.wait()
        seconds = time.perf_counter() - start
        has_ended.set()
        if process.returncode:
            printed.seek(0)
            sys.exit(printed.read())
    return Cost(seconds, _processor_seconds() - used_before, peak.result() / 1e9)


def _processor_seconds() -> float:
    """Return the time used by all the commands that have ended, with their workers."""
    times = psutil.Process().cpu_times()
    return float(times.children_user + times.children_system)


def _peak_memory(pid: int, has_ended: threading.Event) -> int:
    peak = 0
    while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
        peak = max(peak, _memory(pid))
    return peak


def _memory(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_full_info().pss
    return total
