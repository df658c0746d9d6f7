"""Medical image classifiers that are interpretable by design."""
