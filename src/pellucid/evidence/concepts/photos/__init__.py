"""Concepts in photographs, by a network that draws a map for each."""
