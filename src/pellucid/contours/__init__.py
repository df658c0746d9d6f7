"""Contour features with a linear model or a tree."""
