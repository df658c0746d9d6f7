"""The model file, the feature cache and atomic writes."""
