"""The papers' whole study against release 0.1.0, with one worker and with two, and at ten times its size."""

import shutil
import sys
import tempfile
from pathlib import Path

from papers_study import Cost, append_settings, cost, edit, write_study
from released import released_python
from targets import at_least, at_most, fastest, finish

TODAY = sys.executable
ANALYSES_OF_THE_RELEASE = """
[evaluations.primary]
skip = ["added_value", "prognosis", "decline"]

[evaluations.against_everyone]
cohort = ["adni", "nacc"]
model = "ad"
skip = "added_value"
""" + "".join(
    f'[evaluations.{name}]\nmodel = "amyloid"\nskip = "added_value"\n'
    for name in ("with_apoe", "without_apoe", "without_dementia", "mild_dementia")
)


def first_run(python: Path | str, original: Path, name: str, settings: str = "", *, importance: bool = True) -> Cost:
    folder = shutil.copytree(original, original.with_name(name))
    append_settings(folder, settings)
    if not importance:
        edit(folder, "\ntrain = ", "\nimportance = false\ntrain = ")
    measured = cost(python, "run", folder=folder)
    used = f"{measured.processor_seconds:.0f} CPU s, {measured.gigabytes:.1f} GB"
    print(f"{name}: {measured.seconds:.1f} s, {used}", flush=True)
    return measured


def later_runs(released: Path, today: Path) -> None:
    before, now = fastest(
        lambda: cost(released_python(), "run", folder=released), lambda: cost(TODAY, "run", folder=today)
    )
    print(f"unchanged: {before:.1f} s in the release, {now:.2f} s today")
    at_least("an unchanged run, times as fast as the release", before / now, 4)

    for folder in (released, today):
        edit(folder, '"mc_dropout"', '"mc_dropout"\nthreshold = 0.6')
    before, now = cost(released_python(), "run", folder=released).seconds, cost(TODAY, "run", folder=today).seconds
    print(f"a changed threshold: {before:.1f} s in the release, {now:.1f} s today")
    at_least("a changed threshold, times as fast as the release", before / now, 3)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_study(folder / "original")
        released = first_run(released_python(), folder / "original", "released")
        like_for_like = first_run(TODAY, folder / "original", "its-analyses", ANALYSES_OF_THE_RELEASE, importance=False)
        today = first_run(TODAY, folder / "original", "today")
        alone = first_run(TODAY, folder / "original", "one-worker", "[compute]\nworkers = 1")
        at_least("a first run of the release's analyses, times as fast", released.seconds / like_for_like.seconds, 3)
        at_least("a first run of today's analyses, times as fast", released.seconds / today.seconds, 2)
        at_least("two workers, times as fast as one", alone.seconds / today.seconds, 1.6)
        later_runs(folder / "released", folder / "today")

        write_study(folder / "larger", times=10)
        tenfold = first_run(TODAY, folder / "larger", "tenfold")
        at_most("time for ten times the people, as a multiple", tenfold.seconds / today.seconds, 12)
        at_most("its peak memory over all processes, in GB", tenfold.gigabytes, 4)
    finish()


if __name__ == "__main__":
    main()
