"""Sources of evidence, one folder a kind. They know nothing of the decision."""
