"""The stated limits on input."""

MOST_VOXELS = 1500 * 1024 * 1024
MOST_PIXELS = 100_000_000
MOST_ROWS = 1_000_000
