"""The contour paper's features, and our catalogue of them."""
