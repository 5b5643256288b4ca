"""A determined reader of `reports/`, who tries to work out the small counts of a study from `small_studies`."""
