"""The types that every other package shares. Needs NumPy only."""
