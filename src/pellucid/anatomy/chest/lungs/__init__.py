"""Finding the lungs in a chest CT, or telling them in a mask."""
