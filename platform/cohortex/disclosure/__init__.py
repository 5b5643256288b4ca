"""Disclosure control: no count under `smallest_count` can be worked out from what a study publishes.

A step says which groups of people its figures count (`groups`). One audit for each cohort decides which of those counts
can all be exact together (`audit`). Pages then get every count and figure through that decision (`control`).
"""
