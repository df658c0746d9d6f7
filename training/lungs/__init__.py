"""Training of the lung network."""
