"""Concepts in dermoscopic photographs, read from the shipped network. Only a larger backbone beside it needs torch."""
