"""Files out, under one rule on what may be replaced."""
