"""Concepts in photographs by the concept paper's network, which draws a map for each."""
