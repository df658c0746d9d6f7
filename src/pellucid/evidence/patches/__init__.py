"""A picture as a grid of patches that a general backbone describes. Patterns and concepts both read these."""
