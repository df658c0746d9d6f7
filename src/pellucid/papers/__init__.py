"""The systems that the papers compare with, and the papers' tables."""
