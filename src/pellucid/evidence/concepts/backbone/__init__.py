"""Concepts read by ridge regression from the features of a frozen network, pooled within a region."""
