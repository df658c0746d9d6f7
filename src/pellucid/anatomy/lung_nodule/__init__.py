"""Nodules and masses that lie in the lung, in CT."""
