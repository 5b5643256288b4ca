"""From an adapter's records to a cohort's checked tables: one row a person, a visit, a scan."""
