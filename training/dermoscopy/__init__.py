"""How the shipped network `dermoscopy` is made. Running it needs none of this: see `evidence.skin`."""
