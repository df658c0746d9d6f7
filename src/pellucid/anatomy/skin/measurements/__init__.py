"""What a dermatologist measures of a lesion."""
