"""The shipped network that tells what kind of picture an image is."""
