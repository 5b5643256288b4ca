# Read by `dagster dev` in this folder. `cohortex run` and `cohortex ui` keep their own in each study.
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
