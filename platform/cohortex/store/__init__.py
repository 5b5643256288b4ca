"""Immutable snapshots, the list of the current ones, and the DuckDB file built from them."""
