"""Commands that rebuild the weights that Pellucid ships."""
