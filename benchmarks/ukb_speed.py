"""Reading and harmonising a UK Biobank export, against a bare Polars read and FUNPACK."""

import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import polars as pl

from cohortex.dictionary import BUILT_IN
from cohortex.harmonise.cohort import harmonise, reader_for
from cohortex_ukb.adapter import UkbAdapter
from targets import at_least, at_most, fastest, finish
from ukb_exports import write_export

ROWS, COLUMNS = 100_000, 2_000
MANY_ROWS = 500_000
WIDE_ROWS, MANY_COLUMNS = 20_000, 25_000
FUNPACK = Path(__file__).parents[1] / "build" / "funpack"


def harmonised(export: Path) -> list[str]:
    """Read and harmonise an export, and return the columns that were read."""
    adapter = UkbAdapter.model_construct(path=export)
    reader = reader_for(adapter, export.parent, BUILT_IN)
    harmonise(adapter, export.parent, BUILT_IN, reader)
    (table,) = reader.opened
    return [name for name in table.columns if name in table.used]


def against_polars(export: Path, label: str) -> float:
    used = harmonised(export)
    ours, bare = fastest(lambda: harmonised(export), lambda: pl.read_csv(export, columns=used, infer_schema=False))
    print(f"{label}, {megabytes(export):.0f} MB, {len(used)} columns read: {ours:.2f} s, Polars alone {bare:.2f} s")
    at_most(f"{label}, times a bare Polars read", ours / bare, 3)
    return ours


def against_funpack(export: Path, ours: float) -> None:
    program = FUNPACK / "bin" / "fmrib_unpack"
    if not program.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", FUNPACK], check=True, cwd=export.parent)
        subprocess.run(
            [*uv, "pip", "install", "--python", FUNPACK, "fmrib-unpack==4.0.1"], check=True, cwd=export.parent
        )
    used, names = harmonised(export), export.with_name("columns.txt")
    names.write_text("\n".join(used[1:]), encoding="utf-8")
    # -nd keeps it off the network. It has every core, no cleaning to do, and no check of the numbers (-tt).
    options = ["-nd", "-nec", "-q", "-ow", "-tt", "-nj", "-1", "-co", names]
    command = [program, *options, export.with_name("extracted.csv"), export]
    (theirs,) = fastest(lambda: subprocess.run(command, check=True), rounds=1)
    extracted = pl.read_csv(export.with_name("extracted.csv"), infer_schema=False)
    if extracted.shape != (ROWS, len(used)):
        sys.exit(f"FUNPACK extracted {extracted.shape}, and not {ROWS, len(used)}.")
    print(f"FUNPACK extracts the same columns in {theirs:.1f} s")
    at_least("times as fast as FUNPACK", theirs / ours, 3)


def peak_gigabytes(export: Path) -> float:
    harmonised(export)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def main() -> None:
    # A process for each task: a child starts with its parent's peak memory, so this one has to stay small until then.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
    ):
        export = Path(folder, "participant.csv")
        apart.submit(write_export, export, MANY_ROWS, COLUMNS, "rap_codes").result()
        at_most(f"GB for {MANY_ROWS:,} rows", apart.submit(peak_gigabytes, export).result(), 4)

        # FUNPACK gets the dialect that it was made for: with the other it cannot skip its check of the numbers.
        write_export(export, ROWS, COLUMNS, "ukbconv")
        against_funpack(export, against_polars(export, f"ukbconv, {ROWS:,} by {COLUMNS:,}"))
        write_export(export, ROWS, COLUMNS, "rap_codes")
        against_polars(export, f"Table Exporter, {ROWS:,} by {COLUMNS:,}")

        wide = Path(folder, "wide.csv")
        write_export(wide, WIDE_ROWS, MANY_COLUMNS, "rap_codes")
        usual, widest = fastest(lambda: harmonised(export), lambda: harmonised(wide), rounds=2)
        print(f"{WIDE_ROWS:,} by {MANY_COLUMNS:,}, {megabytes(wide):.0f} MB: {widest:.2f} s")
        ratio = (widest / megabytes(wide)) / (usual / megabytes(export))
        at_most(f"time a byte at {MANY_COLUMNS:,} columns, times that at {COLUMNS:,}", ratio, 1.5)
    finish()


if __name__ == "__main__":
    main()
