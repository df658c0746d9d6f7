"""Checks of the data, folds, calibration, metrics and their intervals."""
