"""Whole commands, timed in new processes. Linux only."""
