"""What a dermatologist measures of a lesion in a photograph."""
