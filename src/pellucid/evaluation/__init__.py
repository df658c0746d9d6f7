"""Splits, calibration, metrics and their intervals."""
