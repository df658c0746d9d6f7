"""Readers for scans, photographs, masks, label sheets and public data sets."""
