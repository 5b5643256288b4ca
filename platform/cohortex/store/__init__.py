"""Immutable snapshots, the list of those in force, and the DuckDB file built from them."""
