"""Print each measured ratio beside its target, and fail on a miss."""

import sys
import time
from collections.abc import Callable

_missed: list[str] = []


def at_least(label: str, measured: float, target: float) -> None:
    _report(label, measured, f"at least {target:g}", met=measured >= target)


def at_most(label: str, measured: float, target: float) -> None:
    _report(label, measured, f"at most {target:g}", met=measured <= target)


def finish() -> None:
    sys.exit(1 if _missed else 0)


def fastest(*contenders: Callable[[], object], rounds: int = 3) -> list[float]:
    """Return each contender's best wall time. They take turns, so that a busy spell slows all of them alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for index, contender in enumerate(contenders):
            start = time.perf_counter()
            contender()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def _report(label: str, measured: float, target: str, *, met: bool) -> None:
    print(f"{'ok  ' if met else 'MISS'} {label}: {measured:.2f} (target: {target})", flush=True)
    if not met:
        _missed.append(label)
