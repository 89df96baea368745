"""Scores in, a law out. Nothing here knows of estimators or workers."""
