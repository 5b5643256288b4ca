"""`cohortex --help`, against importing Dagster."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from targets import at_most, fastest, finish


def main() -> None:
    commands = ([Path(sys.executable).with_name("cohortex"), "--help"], [sys.executable, "-c", "import dagster"])
    ours, dagster = fastest(*(partial(subprocess.run, line, check=True, capture_output=True) for line in commands))
    print(f"cohortex --help {ours:.2f} s, import dagster {dagster:.2f} s")
    at_most("cohortex --help, as a share of importing Dagster", ours / dagster, 1)
    finish()


if __name__ == "__main__":
    main()
