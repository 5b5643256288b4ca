# Read by `dagster dev` in this folder. Compute logs are off, because what a plugin prints could hold participant data.
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
