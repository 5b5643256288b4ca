"""A study as steps that each make one snapshot, and the run that executes them. Dagster only schedules these."""
