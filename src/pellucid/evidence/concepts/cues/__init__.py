"""Concepts read from measured cues of a region in a scan, with no network."""
