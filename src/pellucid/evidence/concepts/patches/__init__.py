"""Concepts in any picture, read by ridge regression from its patches."""
