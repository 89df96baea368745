"""Subsample, fit and score, on workers and through a cache. Nothing here knows of laws."""
