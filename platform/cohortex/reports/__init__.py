"""Offline HTML pages, drawn from stored results. Nothing here computes a statistic."""
