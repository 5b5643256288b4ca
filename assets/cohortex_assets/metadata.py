"""What the Dagster UI shows of a step: counts, coverage and a figure, and never a participant's row."""

import base64
from typing import Any

import dagster as dg

from cohortex.pipeline.report_step import PREVIEW
from cohortex.pipeline.run import Result
from cohortex.pipeline.step import Step, Summary


def metadata(step: Step, result: Result) -> dict[str, Any]:
    summary = result.summary
    entries: dict[str, Any] = {"summary": summary.headline, "reused": result.reused, **summary.counts}
    if summary.notes:
        entries["notes"] = dg.MetadataValue.text("\n".join(summary.notes))
    if coverage := summary.details.get("coverage"):
        entries["coverage"] = _coverage(coverage, int(summary.counts["participants"]))
    if (preview := result.snapshot.folder / PREVIEW).exists():
        encoded = base64.b64encode(preview.read_bytes()).decode()
        entries["figure"] = dg.MetadataValue.md(f"![figure](data:image/png;base64,{encoded})")
    entries["snapshot"] = dg.MetadataValue.path(result.snapshot.folder.relative_to(step.study.folder))
    return entries


def check_results(summary: Summary) -> list[dg.AssetCheckResult]:
    """Checks warn and never block: what could make a result wrong was set aside, or failed the step."""
    return [
        dg.AssetCheckResult(
            check_name=name, passed=check.passed, description=check.detail, severity=dg.AssetCheckSeverity.WARN
        )
        for name, check in summary.checks.items()
    ]


def _coverage(people_with: dict[str, int], people: int) -> dg.MarkdownMetadataValue:
    rows = [
        f"| `{name}` | {count:,} | {count / people:.0%} |"
        for name, count in sorted(people_with.items(), key=_brain_last)
    ]
    return dg.MetadataValue.md("\n".join(["| Variable | People | Share |", "|---|--:|--:|", *rows]))


def _brain_last(entry: tuple[str, int]) -> tuple[bool, str]:
    return entry[0].startswith(("thickness_", "volume_")), entry[0]
