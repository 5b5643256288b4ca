"""The sensor that keeps a study up to date."""

import dagster as dg

from cohortex.pipeline.keys import DATABASE
from cohortex.store.files import digest
from cohortex_assets.graph import StudyGraph
from cohortex_assets.logs import as_failure
from cohortex_assets.sync import refresh_and_sync


def update_sensor(graph: StudyGraph) -> dg.SensorDefinition:
    @dg.sensor(
        name=graph.name("keep_up_to_date"),
        description="Runs the study when it is not up to date, once for each change to its downloads or its file.",
        asset_selection=dg.AssetSelection.assets(*map(graph.asset_key, (*graph.steps, DATABASE))),
        default_status=dg.DefaultSensorStatus.STOPPED,
    )
    def keep_up_to_date(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        with as_failure(graph.study, "sensor"):
            latest = graph.reloaded()
            contents = refresh_and_sync(context.instance, latest)
        if contents is None:
            return dg.SkipReason("A run is under way.")
        if contents.is_complete:
            context.update_cursor(None)
            return dg.SkipReason("The study is up to date.")

        # A step that fails is not tried over and over. A new step is tried once the definitions have it.
        inputs = digest([latest.inputs_digest(), list(graph.steps)])
        if inputs == context.cursor:
            return dg.SkipReason("Nothing has changed since the last run that it started.")
        context.update_cursor(inputs)
        return dg.RunRequest()

    return keep_up_to_date
