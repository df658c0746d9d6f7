"""Concepts read from a region of a scan, with no network."""
