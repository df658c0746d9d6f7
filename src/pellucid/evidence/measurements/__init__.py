"""What a clinician would measure, by a stated definition."""
