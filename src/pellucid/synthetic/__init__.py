"""Generated images whose truth is known, for the demo and the tests."""
