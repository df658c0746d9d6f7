"""What a clinician would rate, learnt from ratings."""
