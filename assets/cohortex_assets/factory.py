"""Build Dagster's definitions from a study."""

from collections.abc import Iterator, Sequence

import dagster as dg

from cohortex.errors import CohortexError
from cohortex.pipeline.fingerprints import digest
from cohortex.pipeline.plan import plan, predecessors
from cohortex.pipeline.run import Run, Watcher, running
from cohortex.pipeline.step import Step
from cohortex.study import StudyFile
from cohortex_assets.metadata import check_results, metadata

DATABASE = dg.AssetKey(["store", "duckdb"])


def study_definitions(study: StudyFile, watcher: Watcher | None = None) -> dg.Definitions:
    """Return an asset for each step of the study, and one for the database."""
    steps = list(plan(study).values())

    @dg.resource(description="Holds the store for the length of a run, and publishes the results when it ends.")
    def study_run(context: dg.InitResourceContext) -> Iterator[Run]:
        selection = context.run.asset_selection if context.run else None
        selected = [step.key for step in steps if selection is None or asset_key(step.key) in selection]
        with running(study, watcher or _LogWatcher(context.log), selected) as run:
            yield run

    return dg.Definitions(
        assets=[*(_step_asset(step, steps) for step in steps), _database_asset(steps)],
        jobs=[dg.define_asset_job("everything", description="Bring the whole study up to date.")],
        resources={"study_run": study_run},
        # A step costs milliseconds in process, and seconds when spawned.
        executor=dg.in_process_executor,
    )


def asset_key(key: str) -> dg.AssetKey:
    return dg.AssetKey(key.split("/"))


def _step_asset(step: Step, steps: Sequence[Step]) -> dg.AssetsDefinition:
    key = asset_key(step.key)
    shared = "comparisons" if key.path[0] == "comparisons" else "cohorts"
    group = f"model_{step.constants['model']}" if "model" in step.constants else shared
    spec = dg.AssetSpec(
        key,
        deps=[asset_key(upstream) for upstream in predecessors(step, steps)],
        description=step.description,
        group_name=_identifier(group),
        code_version=digest([step.code(), step.settings()])[:12],
    )

    @dg.multi_asset(
        name=_identifier("__".join(key.path)),
        specs=[spec],
        check_specs=[dg.AssetCheckSpec(name, asset=key, description=asks) for name, asks in step.checks.items()],
        required_resource_keys={"study_run"},
    )
    def materialise(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        try:
            result = context.resources.study_run.execute(step.key)
        except CohortexError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        yield dg.MaterializeResult(
            asset_key=key,
            metadata=metadata(step, result),
            check_results=check_results(result.summary),
            data_version=dg.DataVersion(result.snapshot.manifest.fingerprint),
        )

    return materialise


def _database_asset(steps: Sequence[Step]) -> dg.AssetsDefinition:
    drawn_on = {upstream for step in steps for upstream in step.shown_upstream}

    @dg.asset(
        key=DATABASE,
        deps=[asset_key(step.key) for step in steps if step.key not in drawn_on],
        description="store/store.duckdb and reports/. Any run that changes something rebuilds them, selected or not.",
        group_name="store",
        kinds={"duckdb"},
        required_resource_keys={"study_run"},
    )
    def database(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        run: Run = context.resources.study_run
        try:
            rebuilt = run.publish()
        except CohortexError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        return dg.MaterializeResult(
            metadata={
                "rebuilt": rebuilt,
                "database": dg.MetadataValue.path(run.study.store.database),
                "reports": dg.MetadataValue.path(run.study.reports / "index.html"),
            },
            data_version=dg.DataVersion(run.study.store.current().published_digest[:20] or "none"),
        )

    return database


def _identifier(name: str) -> str:
    return name.replace("-", "_")


class _LogWatcher(Watcher):
    def __init__(self, log: dg.DagsterLogManager | None) -> None:
        self._log = log

    def waiting(self) -> None:
        self.told("Waiting for another run of this study to finish.")

    def told(self, message: str) -> None:
        if self._log:
            self._log.warning(message)
