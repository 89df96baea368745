"""Measurements in, the next fits and the ranking out. Nothing here runs an estimator."""
