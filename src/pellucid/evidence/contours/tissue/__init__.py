"""The default preset: contours of named tissue, in physical units, inside a region."""
