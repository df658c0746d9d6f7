"""The papers' tables, rebuilt from a user's own copy of the data."""
