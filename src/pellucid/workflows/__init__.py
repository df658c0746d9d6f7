"""What a user does, as plain functions."""
