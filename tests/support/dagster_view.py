"""Ask Dagster what it makes of a study's assets, through the resolver behind its UI."""

from dagster import AssetKey
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

_WORDS = {"FRESH": "current", "STALE": "stale", "MISSING": "missing"}


def dagster_states(instance, definitions):
    """Return each materialisable asset's state, in the words of the `status` table."""
    graph = definitions.resolve_asset_graph()
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    return {key.to_user_string(): _WORDS[resolver.get_status(key).value] for key in graph.materializable_asset_keys}


def latest_metadata(instance, key):
    event = instance.get_latest_materialization_event(AssetKey(key.split("/")))
    return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}
