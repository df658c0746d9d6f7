"""What can be measured of a region in any scan."""
